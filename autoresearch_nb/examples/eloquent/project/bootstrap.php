<?php
// Eloquent on an in-memory SQLite database. Debian's php-illuminate-database provides it.

require_once 'Illuminate/Database/autoload.php';
require_once __DIR__ . '/src/Shelf.php';

use Illuminate\Database\Capsule\Manager as DB;

$capsule = new DB();
$capsule->addConnection(['driver' => 'sqlite', 'database' => ':memory:']);
$capsule->setAsGlobal();
$capsule->bootEloquent();
DB::statement('create table authors (id integer primary key, name text)');
DB::statement('create table books (id integer primary key, author_id integer, title text)');
