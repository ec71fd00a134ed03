<?php
// One sample per process, for a Laravel application. Fill in the two marked functions.
// It uses the `testing` environment: point .env.testing at a database that holds nothing of value.
// Composer's autoloader must belong to the tree, so set: [trees] setup = "composer install".

use Illuminate\Contracts\Console\Kernel;
use Illuminate\Support\Facades\Cache;
use Illuminate\Support\Facades\DB;

function makeInput(string $scenario)
{
    // EDIT: create rows with factories. Give the holdout data of another shape.
    // return App\Models\User::factory()->count($scenario === 'main' ? 50 : 200)->hasPosts(5)->create();
    return null;
}

function target($input)
{
    // EDIT: call the action, or handle a request, and return its result.
    throw new RuntimeException('Fill in makeInput and target in bench-laravel.php.');
}

putenv('APP_ENV=' . ($_ENV['APP_ENV'] = $_SERVER['APP_ENV'] = 'testing'));
require getcwd() . '/vendor/autoload.php';
$app = require getcwd() . '/bootstrap/app.php';
$app->make(Kernel::class)->bootstrap();
// Laravel's own handler would report a failure and could still exit with 0.
set_exception_handler(function (Throwable $error) {
    fwrite(STDERR, $error . "\n");
    exit(1);
});
config(['cache.default' => 'array']); // so that flushing touches no shared store

mt_srand($seed = (int) (getenv('AUTORESEARCH_SEED') ?: 1));
if (function_exists('fake')) {
    fake()->seed($seed);
}
$times = $queryTimes = $counts = [];
for ($repeat = 0; $repeat < 6; $repeat++) { // the first is the warm-up, and the cold metric
    DB::beginTransaction();
    try {
        $input = makeInput(getenv('AUTORESEARCH_SCENARIO') ?: 'main');
        Cache::flush();
        DB::flushQueryLog();
        DB::enableQueryLog();
        $start = hrtime(true);
        target($input);
        $times[] = (hrtime(true) - $start) / 1e6;
        DB::disableQueryLog();
        $counts[] = count(DB::getQueryLog());
        $queryTimes[] = array_sum(array_column(DB::getQueryLog(), 'time'));
    } finally {
        DB::rollBack();
    }
}

function medianAfterWarmUp(array $values)
{
    $values = array_slice($values, 1);
    sort($values);
    return $values[2];
}

echo 'METRIC time_ms=', medianAfterWarmUp($times), "\nMETRIC cold_ms={$times[0]}\n";
echo 'METRIC query_count=', medianAfterWarmUp($counts), "\n";
echo 'METRIC query_ms=', medianAfterWarmUp($queryTimes), "\n";
