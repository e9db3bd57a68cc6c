--TEST--
minHold is for exclusive holds with a lease, also in distlock run
--ENV--
NEEDS=pcntl
--FILE--
<?php

use DistLock\UnsupportedException;
use DistLock\Harness\{Backend, Expect, SupervisedRun as Run};

require __DIR__ . '/../support/bootstrap.php';

[$redis, $file] = [Backend::start('redis'), Backend::start('file')];
Expect::throws(UnsupportedException::class, fn () => $file->lock('key', minHold: 1), 'minHold');
Expect::throws(UnsupportedException::class, fn () => $redis->lock('key', minHold: 1, permits: 2), 'minHold');
Expect::throws(UnsupportedException::class, $redis->lock('key', minHold: 1)->lockShared(...), 'minHold');
foreach ([-1, INF, NAN, 1e12] as $wrong) {
    Expect::throws(ValueError::class, fn () => $redis->lock('key', minHold: $wrong), '$minHold');
}
Expect::true($file->canLock('key', minHold: 0));

$run = fn (Backend $backend, string ...$more) => (new Run($backend, 'job', 'echo ran', ['-n', ...$more]))->finish();
Expect::same(0, $run($redis, '--min-hold=10m', '--max-hold=1m')[0]);
Expect::same([75, ''], $run($redis, '--min-hold=10m'));
Expect::same([78, ''], $run($file, '--min-hold=10m'));
Expect::same([64, ''], $run($redis, '--min-hold=10m', '--shared'));
echo "done\n";
?>
--EXPECT--
done
