<?php
// One sample per process. Fill in the marked places; the rest can stay as it is.

$began = hrtime(true);
// EDIT: load the code from the tree under test, as in: require getcwd() . '/vendor/autoload.php';

function makeInput(string $scenario): array
{
    // EDIT: build realistic input with mt_rand. Give the holdout other input, no smaller.
    return array_map(fn () => mt_rand(0, 999999), range(1, $scenario === 'main' ? 20000 : 50000));
}

function target(array $data)
{
    // EDIT: call the code that should get faster, and return its result.
    throw new RuntimeException('Fill in makeInput and target in bench.php.');
}

$loading = (hrtime(true) - $began) / 1e6;
mt_srand((int) (getenv('AUTORESEARCH_SEED') ?: 1));
$times = [];
$checksum = 0;
for ($repeat = 0; $repeat < 6; $repeat++) { // the first is the warm-up, and the cold metric
    $data = makeInput(getenv('AUTORESEARCH_SCENARIO') ?: 'main'); // fresh each time
    $start = hrtime(true);
    $result = target($data);
    $result = $result instanceof Traversable ? iterator_to_array($result, false) : $result;
    $times[] = (hrtime(true) - $start) / 1e6;
    $checksum = crc32($checksum . serialize($result));
}
$cold = $loading + array_shift($times);
$mean = array_sum($times) / 5;
echo "METRIC time_ms={$mean}\nMETRIC cold_ms={$cold}\nMETRIC repeats=5\nMETRIC output_crc={$checksum}\n";
