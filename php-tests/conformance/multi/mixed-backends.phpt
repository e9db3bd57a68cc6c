--TEST--
A MultiLock spans backends: an error leaves nothing held, and losing one member loses the whole
--FILE--
<?php

use DistLock\{BackendException, LostException, MultiLock};
use DistLock\Harness\{Backend, Clock, Expect, Port};

require __DIR__ . '/../../support/bootstrap.php';

[$backend, $local] = [Backend::start(), Backend::start('file')];
[$member, $sameKey] = [$backend->lock('a'), $local->lock('a')];
$observer = $backend->remoteLock('a');

$unreachable = new RedisLock('z', '127.0.0.1:' . Port::reserve());
Expect::throws(BackendException::class, (new MultiLock($unreachable, $member, $sameKey))->lock(...));
Expect::same([0, 0], [$member->holdCount(), $sameKey->holdCount()]);
Expect::true($observer->tryLock() && $observer->unlock());

$multi = new MultiLock($member, $sameKey);
$lost = Expect::throws(LostException::class, fn () => $multi->synchronized(function () use ($multi, $local, $observer) {
    Expect::false($observer->tryLock());
    $local->wipe();
    Expect::false($multi->isHeld() || $multi->extend());
    Expect::same(0.0, $multi->remaining());
    return 'result';
}));
Expect::same('result', $lost->getResult());
Expect::true($observer->tryLock() && $observer->unlock(), 'the other member was released');

$multi->lock();
$backend->wipe();
Clock::until(fn () => !$multi->isHeld(), 'the loss');
Expect::false($multi->unlock());
Expect::false($local->lock('a')->isLocked());
echo "done\n";
?>
--EXPECT--
done
