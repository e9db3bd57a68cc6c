--TEST--
The listener is not re-entered, and does not disturb an exception that is under way
--FILE--
<?php

use DistLock\Event;
use DistLock\Harness\{Expect, TempDir};

use function DistLock\listen;

require __DIR__ . '/../support/bootstrap.php';

ini_set('distlock.path', TempDir::create());

$lock = new CacheLock('k', prefix: 'p:');
$heard = [];
listen(function (Event $event) use (&$heard) {
    (new CacheLock('log'))->synchronized(fn () => null);
    $heard[] = "$event->type $event->key $event->backend $event->attempts";
});
$lock->synchronized(fn () => null);
Expect::same(['acquired k file 1', 'released k file 1'], $heard);

$heard = [];
listen(function (Event $event) use (&$heard) {
    $heard[] = $event->type;
    $event->type === 'released' && throw new LogicException('from the listener');
});
$failure = new DomainException();
$fail = function () use ($failure) {
    $local = new CacheLock('local');
    $local->lock();
    throw $failure;
};
Expect::same($failure, Expect::throws(DomainException::class, fn () => $lock->synchronized($fail)));
Expect::same(null, $failure->getPrevious());
Expect::same(['acquired', 'acquired', 'released', 'released'], $heard);
Expect::throws(LogicException::class, fn () => $lock->synchronized(fn () => null));
Expect::false($lock->isLocked());

// A fiber that is suspended in the listener does not deafen it to the others.
$heard = [];
listen(function (Event $event) use (&$heard) {
    $heard[] = $event->key;
    Fiber::getCurrent() && Fiber::suspend();
});
$fiber = new Fiber(fn () => $lock->lock());
$fiber->start();
(new CacheLock('other'))->synchronized(fn () => null);
$fiber->resume();
Expect::same(['k', 'other', 'other'], $heard);

$heard = [];
listen(function () use (&$heard) {
    listen(null);
    $heard[] = 'once';
});
Expect::true($lock->unlock() && $lock->lock());
Expect::same(['once'], $heard);
echo "done\n";
?>
--EXPECT--
done
