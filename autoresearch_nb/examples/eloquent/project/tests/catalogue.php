<?php

require __DIR__ . '/../bootstrap.php';

Author::insert([['id' => 1, 'name' => 'Austen'], ['id' => 2, 'name' => 'Woolf']]);
Book::insert([['author_id' => 2, 'title' => 'Orlando'], ['author_id' => 1, 'title' => 'Emma']]);
exit(catalogue() === ['Orlando by Woolf', 'Emma by Austen'] ? 0 : 1);
