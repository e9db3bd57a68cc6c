--TEST--
onLost stops work that never looks at its lock
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$events = [];
DistLock\listen(function ($event) use (&$events) {
    $events[] = $event->type;
});
$stop = fn ($lock) => throw new DomainException($lock->key());
$lock = $backend->lock('key', onLost: $stop);

// An intact hold is checked, and left alone.
$lock->synchronized(fn () => Clock::pass(0.5));
$work = function () use ($backend) {
    $backend->wipe();
    for ($end = Clock::now() + Clock::patience(); Clock::now() < $end;) {
    }
};
Expect::throws(DomainException::class, fn () => $lock->synchronized($work), 'key');
Expect::same(['acquired', 'released', 'acquired', 'lost'], $events);
Expect::true($backend->canLock('key', Clock::patience()));
Expect::true($lock->lock() && $lock->unlock(), 'the object can lock again');
echo "done\n";
?>
--EXPECT--
done
