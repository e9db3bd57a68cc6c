--TEST--
onLost runs once, and never where an exception would cut a clean-up short
--FILE--
<?php

use DistLock\{LostException, MultiLock};
use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redis');
$log = new ArrayObject();
$make = fn (string $key, mixed ...$options) => $backend->lock($key, ...$options, onLost: fn () => $log[] = 'lost');
// A loss that the thread finds itself is due at once, so a few instructions suffice to show that it is put off.
$lose = function (string $key) use ($backend, $log) {
    $backend->lock($key)->forceUnlock();
    array_map(fn () => null, range(1, 10));
    $log[] = 'went on';
};
$expect = function (array $expected, string $what) use ($log) {
    Clock::until(fn () => count($log) >= count($expected), $what);
    Expect::same($expected, $log->exchangeArray([]), $what);
};

($lock = $make('plain'))->lock();
$lose('plain');
Expect::false($lock->isHeld());
$expect(['lost', 'went on'], 'plain code');

($lock = $make('finally'))->lock();
try {
} finally {
    $lose('finally');
}
$expect(['went on', 'lost'], 'a finally block');

try {
} finally {
    Expect::throws(LostException::class, fn () => $make('inside')->synchronized(fn () => $lose('inside')));
}
$expect(['lost', 'went on'], 'work that began inside a finally block');

try {
} finally {
    $both = new MultiLock($make('member'), $make('second member'));
    Expect::throws(LostException::class, fn () => $both->synchronized(fn () => $lose('member')));
}
$expect(['lost', 'went on'], "a MultiLock's work that began inside a finally block");

($lock = $make('no member'))->lock();
try {
} finally {
    $both->synchronized(fn () => $lose('no member'));
}
$expect(['went on', 'lost'], 'the work of a MultiLock of other locks');

($lock = $make('asked'))->lock();
DistLock\listen(fn () => array_map(fn () => null, range(1, 10)));
try {
} finally {
    $lose('asked');
    $log[] = $lock->isHeld();
}
DistLock\listen(null);
$expect(['went on', false, 'lost'], 'a call on the lock itself in a finally block');

($lock = $make('destructor'))->lock();
new class ($lose) {
    public function __construct(private $lose)
    {
    }

    public function __destruct()
    {
        ($this->lose)('destructor');
    }
};
$expect(['went on', 'lost'], 'a destructor');

($lock = $make('unlocked'))->lock();
try {
} finally {
    $lose('unlocked');
    Expect::lost($lock);
}
($lock = $make('detached'))->lock();
$lock->detach(Clock::scaled(0.1));
($lock = $make('bounded', maxHold: Clock::scaled(0.1)))->lock();
$log[] = 'locked';
$expect(['went on', 'locked', 'lost'], 'only the hold that lasts');

($lock = $make('shortened', ttl: 600, renew: false))->lock();
// With its result discarded, it would throw if the lease has run out before the reply.
$isHeld = $lock->extend(0.05);
$expect(['lost'], 'a shorter lease');

$other = $backend->remoteLock('busy');
$other->lock();
$lock = $backend->lock('waiting', ttl: Clock::scaled(1), renew: false, onLost: fn () => throw new DomainException());
Expect::throws(DomainException::class, fn () => $lock->synchronized(fn () => $backend->lock('busy')->lock()));
Expect::true($other->unlock() && $backend->canLock('busy'), 'the wait left no trace');

$lock = $backend->lock('fiber', onLost: fn () => Fiber::suspend());
$fiber = new Fiber(fn () => $lock->synchronized(fn () => $lose('fiber')));
Expect::throws(FiberError::class, $fiber->start(...));

$owner = new stdClass();
$owner->lock = $backend->lock('cycle', onLost: fn () => $owner, onTimeout: fn () => $owner);
$owner->lock->lock();
unset($owner);
gc_collect_cycles();
Expect::true($backend->canLock('cycle'), 'a cycle through the callbacks is collected');

$last = $backend->lock('shutdown', onLost: fn () => print "during the shutdown\n");
$last->lock();
register_shutdown_function($lose, 'shutdown');
echo "done\n";
?>
--EXPECTF--
done

Warning: distlock(): lock "lock:shutdown" was lost: %s
