--TEST--
Hundreds of Fibers that wait to read all enter once the writer has left
--ENV--
NEEDS=large
--FILE--
<?php

use DistLock\Harness\{Clock, EtcdCluster, EventLoop, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = (new EtcdCluster(1, election: 0.5))->backend();
[$writer, $loop] = [$backend->remoteLock('key'), new EventLoop()];
$readers = array_map(fn () => $backend->lock('key', ttl: 600), range(1, 600));
$begin = function (float $wait) use ($loop, $readers): ArrayObject {
    $results = new ArrayObject();
    foreach ($readers as $reader) {
        $loop->spawn(fn () => $results[] = $reader->lockShared($wait));
    }
    return $results;
};

Expect::true($writer->lock());
$results = $begin(Clock::scaled(1));
$loop->run();
Expect::same(array_fill(0, 600, false), (array) $results, 'none passes the writer');

$results = $begin(Clock::scaled(20));
$loop->sleep(0.5);
Expect::same(0, count($results));
Expect::true($writer->unlock());
$loop->run();
Expect::same(array_fill(0, 600, true), (array) $results);

// The last to enter counts as much as the first.
$last = array_pop($readers);
array_map(fn ($reader) => Expect::true($reader->unlock()), $readers);
Expect::false($writer->tryLock());
Expect::true($last->unlock() && $writer->tryLock() && $writer->unlock());
echo "done\n";
?>
--EXPECT--
done
