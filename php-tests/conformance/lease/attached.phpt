--TEST--
A hold that others may end is never certain without asking
--ENV--
NEEDS=lease
--FILE--
<?php

use DistLock\LostException;
use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$other = $backend->remoteLock('key');
$attachments = [
    'disown' => fn ($lock) => $lock->disown(),
    'keepToken' => fn ($lock) => $lock->resume($token = $lock->detach(), keepToken: true) ? $token : '',
];
$calls = [
    'synchronized' => fn ($lock) => Expect::throws(LostException::class, fn () => $lock->synchronized('var_dump')),
    'lock' => fn ($lock) => Expect::throws(LostException::class, $lock->lock(...)),
    'assertHeld' => fn ($lock) => Expect::throws(LostException::class, $lock->assertHeld(...)),
    'remaining' => fn ($lock) => Expect::same([0.0, false], [$lock->remaining(), $lock->isHeld()]),
];
foreach ($attachments as $attach) {
    foreach ($calls as $name => $call) {
        $lock = $backend->lock('key', ttl: 600);
        $lock->lock();
        $token = $attach($lock);
        Expect::same('entered', $lock->synchronized(fn () => 'entered'));
        Expect::true($other->unlockByToken($token) && $other->tryLock());
        $call($lock);
        Expect::same([false, true], [$lock->unlock(), $other->unlock()], $name);
    }
}

$token = $lock->synchronized(fn ($lock) => $lock->disown());
Expect::same($token, $lock->synchronized(fn ($lock) => $lock->disown()));
$lock = null;
Expect::true($other->unlockByToken($token), 'disown() inside synchronized() keeps the hold');
echo "done\n";
?>
--EXPECT--
done
