--TEST--
A waiter that gives up just as its turn comes passes the turn on
--ENV--
NEEDS=pcntl
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\Harness\{Backend, Expect, RedisQueue};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start('redis');
$queue = RedisQueue::of($backend, 'key');
$lock = $backend->lock('key');
[$leaving, $next] = [$backend->remoteLock('key', retryInterval: 3600), $backend->remoteLock('key')];
$leaving->peer->run(function (): void {
    pcntl_async_signals(true);
    pcntl_signal(SIGUSR1, fn () => throw new DomainException('gave up'));
});
$lock->lock();
$queue->join($leaving);
$queue->join($next);

$leaving->process->freeze();
$lock->unlock();
// Only the waiter can end this grant now.
Expect::same(1, $backend->stores[0]->call('PERSIST', 'key'));
$leaving->process->signal(SIGUSR1);
$leaving->process->thaw();

Expect::throws(DomainException::class, $leaving->result(...));
Expect::true($next->result());
echo "done\n";
?>
--EXPECT--
done
