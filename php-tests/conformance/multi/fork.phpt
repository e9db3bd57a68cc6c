--TEST--
What a forked child inherits of a MultiLock or a call leaves its own holds and its parent's alone
--ENV--
NEEDS=pcntl
--FILE--
<?php

use DistLock\{LostException, MultiLock};
use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
[$a, $b] = [$backend->lock('a'), $backend->lock('b')];
$patience = Clock::scaled(10);
$finish = function (int $child) {
    $child || exit(0);
    pcntl_waitpid($child, $status);
    Expect::same(0, $status);
};

$multi = new MultiLock($a, $b);
$multi->lock();
$a->unlock();
if (!$child = pcntl_fork()) {
    unset($multi);
    Expect::true($a->lock($patience) && $a->unlock(), 'after the MultiLock is gone');
    Expect::false($b->tryLock());
}
$finish($child);
Expect::true($b->isHeld());

$b->unlock();
if (!$child = pcntl_fork()) {
    Expect::true($a->lock($patience) && $b->lock($patience));
    Expect::same([false, 0.0, false], [$multi->isHeld(), $multi->remaining(), $multi->unlock()], 'inherited');
    Expect::true($multi->lock() && $multi->isHeld() && $multi->unlock());
    Expect::true($a->unlock() && $b->unlock());
}
$finish($child);

try {
    $child = $a->synchronized(fn () => $a->unlock() ? pcntl_fork() : null);
} catch (LostException $notTheChilds) {
    $child = $notTheChilds->getResult();
    Expect::true($a->lock($patience) && $a->unlock(), 'after synchronized()');
}
$finish($child);
Expect::true($a->lock($patience) && $a->unlock());
echo "done\n";
?>
--EXPECT--
done
