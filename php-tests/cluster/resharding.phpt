--TEST--
Workers exclude each other and see no error while their slot moves round the Cluster
--ENV--
NEEDS=redis7
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Crowd, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('cluster');
$cluster = $backend->stores[0];
$backend = $backend->withOptions('timeout=' . Clock::scaled(10));
$held = $backend->lock('{job}held');
$held->lock();
$crowds = [
    new Crowd($backend, '{job}plain', ['lock', 'lock', 'lock']),
    new Crowd($backend, '{job}mixed', ['fence', 'fence', 'read', 'read']),
    new Crowd($backend, '{job}permits', ['lock', 'lock', 'lock'], ['permits' => 2]),
];

for ($move = 0; $move < 6; $move++) {
    array_map(fn (Crowd $crowd) => $crowd->awaitTurns(5), $crowds);
    $cluster->beginMigration('{job}')->finish();
    Expect::true($held->isHeld());
}
array_map(fn (Crowd $crowd) => $crowd->awaitTurns(5), $crowds);
array_map(fn (Crowd $crowd) => $crowd->stop(), $crowds);
Expect::true($held->unlock());
echo "done\n";
?>
--EXPECT--
done
