--TEST--
Code that would run without its lock gets an exception
--FILE--
<?php

use DistLock\{LockException, TimeoutException};
use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start();
$holder = $backend->remoteLock('busy');
$holder->lock();
$lock = $backend->lock('busy');
Expect::busy($lock);

$statements = [
    function () use ($lock) {
        $lock->lock(0.01);
    },
    function () use ($lock) {
        $lock->tryLock();
    },
    function () use ($lock) {
        $lock?->tryLock();
    },
    function () use ($lock) {
        @$lock->lock(wait: 0);
    },
    function () use ($lock) {
        $owner = (object) ['locks' => [$lock]];
        if ($owner) {
            $owner->locks[0]
                ->lock(
                    0,
                );
        }
    },
];
foreach ($statements as $index => $statement) {
    Expect::throws(TimeoutException::class, $statement, 'was not acquired', "statement $index");
}
$isTaken = $lock->tryLock();
$lock->lock(0) && print 'taken';
$lock->tryLock() or $refused = true;
Expect::same([false, true, [false]], [$isTaken, $refused, array_map($lock->lock(...), [0])]);

$free = $backend->lock('free');
$free->tryLock();
Expect::true($free->unlock());

Expect::throws(LockException::class, fn () => $backend->lock('free')->lock(), 'protects nothing');
Expect::throws(LockException::class, fn () => $backend->lock('free')->tryLock(), 'protects nothing');
Expect::false($free->isLocked());
if ($backend->has('lease')) {
    Expect::true($backend->lock('period', minHold: 600)->tryLock());
    Expect::false($backend->lock('period', minHold: 600)->tryLock());

    $free->lock();
    $token = $free->detach();
    Expect::throws(LockException::class, fn () => $backend->lock('free')->resume($token), 'protects nothing');
    Expect::true($free->resume($token) && $free->unlock(), 'the refusal has left the hold as it was');
    Expect::throws(LockException::class, function () use ($free, $token) {
        $free->resume($token);
    }, 'no hold has that token');
}

Expect::throws(LockException::class, fn () => $free->synchronized(fn () => yield print 'ran'), 'generator');
Expect::throws(LockException::class, fn () => $free->remember(fn () => null, fn () => yield 1), 'generator');
Expect::same([[1], false], [$free->synchronized(fn () => [...(fn () => yield 1)()]), $free->isLocked()]);

Expect::same('built', $free->remember(fn () => false, fn () => 'built'), 'as phpredis, Memcached and APCu miss');
Expect::same([0, '', []], array_map(fn ($found) => $free->remember(fn () => $found, fn () => 'built'), [0, '', []]));
echo "done\n";
?>
--EXPECT--
done
