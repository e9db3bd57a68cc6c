--TEST--
A detached hold outlives its process, and exactly one taker resumes it
--ENV--
NEEDS=lease
--FILE--
<?php

use DistLock\LostException;
use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$observer = $backend->lock('key');
$request = $backend->remoteLock('key');
Expect::throws(LostException::class, $request->detach(...));

$request->lock();
$token = $request->detach(600);
Expect::same([0, false], [$request->holdCount(), $request->unlock()]);
Expect::same(0, $request->peer->finish());
Expect::false($observer->tryLock());
Expect::between(500, $backend->storedLease(600), $observer->holder()->remaining);
Expect::false($observer->resume('another token'));
$stranger = $backend->lock('other key');
Expect::false($stranger->resume($token));

$attached = $backend->lock('key');
Expect::true($attached->resume($token, keepToken: true));
Expect::same($token, $attached->token());
unset($attached);
Expect::same($token, $observer->holder()?->token, 'keepToken releases nothing by itself');

$workers = [$backend->remoteLock('key'), $backend->remoteLock('key')];
array_map(fn ($worker) => $worker->begin('resume', $token), $workers);
$winners = array_values(array_filter($workers, fn ($worker) => $worker->result()));
Expect::same(1, count($winners));
Expect::different($token, $winners[0]->token());
Expect::false($observer->resume($token));
Expect::false($observer->tryLock());
Expect::true($winners[0]->unlock());
Expect::true($observer->tryLock());
echo "done\n";
?>
--EXPECT--
done
