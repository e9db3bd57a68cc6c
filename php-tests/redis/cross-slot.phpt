--TEST--
Where a server hashes a lock's side keys to other slots, exclusive locks work without them
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Backend, Clock, Expect, FrontServer, RedisServer};

require __DIR__ . '/../support/bootstrap.php';

$redis = new RedisServer();
foreach (['-CROSSSLOT', '-ERR CROSSSLOT'] as $code) {
    $refuse = function (array $command) use ($code): ?string {
        $keys = str_starts_with($command[0], 'EVAL') ? $command[2] : ($command[0] === 'MGET' ? 2 : 1);
        return $keys > 1 ? "$code Keys in request don't hash to the same slot\r\n" : null;
    };
    $front = new FrontServer('redis', $redis->port, $refuse);
    $backend = new Backend('redis', ["redis://{$front->address()}"], []);
    [$lock, $waiter] = [$backend->lock('{a}{b}'), $backend->remoteLock('{a}{b}')];
    Expect::true($lock->tryLock() && $lock->unlock(), $code);
    Expect::same([], $redis->keys(), $code);

    Expect::true($lock->tryLock() && $lock->extend() && $lock->resume($lock->detach()), $code);
    Expect::same($lock->token(), $waiter->holder()->token, $code);
    $waiter->beginWait('lock', Clock::patience());
    Expect::true($lock->unlock() && $waiter->result() && $waiter->unlock(), $code);
    Expect::throws(BackendException::class, $lock->tryLockShared(...), 'CROSSSLOT');
    Expect::same([], $redis->keys(), $code);
}
echo "done\n";
?>
--EXPECT--
done
