--TEST--
distlock run takes a permit or a shared hold, or says that the backend has none
--ENV--
NEEDS=readers pcntl
--FILE--
<?php

use DistLock\Harness\{Backend, Expect, SupervisedRun as Run};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();

foreach (['readers' => '--shared', 'permits' => '--permits=2'] as $key => $option) {
    $start = fn () => new Run($backend, $key, 'echo "${DISTLOCK_FENCE-no fence}"; read line', ['-n', $option]);
    if (!$backend->has($key)) {
        Expect::same([78, ''], $start()->finish(), $option);
        continue;
    }
    $runs = [$start(), $start()];
    Expect::same(['no fence', 'no fence'], array_map(fn (Run $run) => $run->line(), $runs));
    Expect::false($backend->canLock($key, permits: $key === 'permits' ? 2 : 1));
    foreach ($runs as $run) {
        $run->send('');
        Expect::same([0, ''], $run->finish());
    }
    Expect::true($backend->canLock($key));
}

$writer = $backend->lock('readers');
$writer->lock();
Expect::same([75, ''], (new Run($backend, 'readers', 'echo ran', ['--shared', '--wait=50ms']))->finish());
echo "done\n";
?>
--EXPECT--
done
