--TEST--
Past maxWaiters a caller makes one attempt and does not wait, and a killed waiter leaves the count
--FILE--
<?php

use DistLock\{Event, MultiLock, OverloadedException, TimeoutException};
use DistLock\Harness\{Backend, Clock, Expect, Peer, TempDir};

use function DistLock\{activity, listen, metrics};

require __DIR__ . '/../support/bootstrap.php';

ini_set('distlock.path', $path = TempDir::create());
$backend = Backend::start();
$holder = $backend->lock('hot', maxWaiters: 0);
Expect::true($holder->lock(), 'a free lock needs no wait');
$waiter = new Peer(['distlock.path' => $path]);
Expect::false($waiter->run(fn () => $backend->canLock('hot')));
$waiter->begin(fn () => $backend->canLock('hot', 3600, maxWaiters: 1));
Clock::until(fn () => count(activity()) === 2, 'the waiter');

$events = [];
listen(function (Event $event) use (&$events): void {
    $events[] = "$event->type $event->key";
});
$timeouts = 0;
$lock = $backend->lock('hot', maxWaiters: 1, onTimeout: function () use (&$timeouts): void {
    $timeouts++;
});
Expect::false($lock->lock(3600));
Expect::same([1, 1], [$lock->attempts(), $timeouts]);
Expect::throws(OverloadedException::class, $lock->lock(...), 'allows only 1 to wait for it; it is held by process');
Expect::throws(OverloadedException::class, fn () => $lock->synchronized(fn () => 1, 3600));
$both = new MultiLock($backend->lock('a'), $lock);
Expect::false($both->lock(3600));
Expect::same(['shed hot', 'shed hot', 'shed hot', 'acquired a', 'released a', 'shed hot'], $events);
Expect::throws(OverloadedException::class, $both->lock(...));
Expect::same(5, $timeouts);

$events = [];
Expect::false($lock->tryLock() || $lock->lock(0));
ini_set('distlock.max_waiters', 1);
Expect::throws(OverloadedException::class, $backend->lock('hot')->lock(...));
Expect::same(['busy hot', 'timeout hot', 'timeout hot'], $events);
Expect::matches('/type="shed"} 6$/m', metrics());

$waitsToTheEnd = function (DistLock\Lock $lock): void {
    $failure = Expect::throws(TimeoutException::class, fn () => $lock->synchronized(fn () => 1, Clock::scaled(0.05)));
    Expect::same(TimeoutException::class, $failure::class);
};
$waitsToTheEnd($backend->lock('hot', maxWaiters: 2));
$waiter->process->kill();
$waitsToTheEnd($lock);
$holder->unlock();

if ($backend->has('readers')) {
    [$reader, $other] = [$backend->lock('read', maxWaiters: 0), $backend->lock('read')];
    Expect::true($reader->lockShared() && $other->lockShared());
    Expect::false($reader->promote(3600));
    Expect::throws(OverloadedException::class, $reader->promote(...));
    Expect::true($other->unlock() && $reader->isHeld());
    Clock::until(fn () => $reader->promote(3600), 'the promotion');
}
listen(null);
echo "done\n";
?>
--EXPECT--
done
