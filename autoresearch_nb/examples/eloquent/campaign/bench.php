<?php
// One sample per process: list a fresh catalogue six times, each in a transaction that is undone.

require getcwd() . '/bootstrap.php';

use Illuminate\Database\Capsule\Manager as DB;

mt_srand((int) getenv('AUTORESEARCH_SEED'));
[$authors, $books] = getenv('AUTORESEARCH_SCENARIO') === 'holdout' ? [3, 30] : [40, 100];
$db = DB::connection();
$db->enableQueryLog();
$times = $queryTimes = [];
$checksum = 0;
for ($repeat = 0; $repeat < 6; $repeat++) {
    $db->beginTransaction();
    Author::insert(array_map(fn ($id) => ['id' => $id, 'name' => 'Author ' . mt_rand()], range(1, $authors)));
    Book::insert(array_map(fn ($n) => ['author_id' => mt_rand(1, $authors), 'title' => "Book $n"], range(1, $books)));
    $db->flushQueryLog();
    $start = hrtime(true);
    $checksum = crc32($checksum . implode(catalogue()));
    $times[] = (hrtime(true) - $start) / 1e6;
    $queries = $db->getQueryLog();
    $queryTimes[] = array_sum(array_column($queries, 'time'));
    $db->rollBack();
}
$cold = array_shift($times);
sort($times);
sort($queryTimes);
echo "METRIC time_ms={$times[2]} cold_ms={$cold} output_crc={$checksum}\n";
echo 'METRIC query_count=', count($queries), " query_ms={$queryTimes[2]}\n";
