--TEST--
A hold that is destroyed behind its back is known as lost long before its next renewal, with no option
--FILE--
<?php

use DistLock\LostException;
use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$locks = [
    'renewed' => $backend->lock('renewed', ttl: 3600),
    'fixed' => $backend->lock('fixed', ttl: 3600, renew: false),
    'endless' => $backend->lock('endless', ttl: INF),
];
array_map(fn ($lock) => $lock->lock(), $locks);
$backend->wipe();
foreach ($locks as $key => $lock) {
    Clock::until(fn () => $lock->remaining() === 0.0, "the loss of $key", Clock::scaled(5));
    Expect::throws(LostException::class, $lock->assertHeld(...), 'was lost');
    Expect::same([false, true], [$lock->unlock(), $backend->canLock($key)], 'it is not taken back');
}
echo "done\n";
?>
--EXPECT--
done
