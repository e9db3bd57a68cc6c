--TEST--
A MultiLock holds all its keys or none
--FILE--
<?php

use DistLock\{MultiLock, TimeoutException};
use DistLock\Harness\{Backend, Expect, Peer};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$keys = ['a', 'b', 'c'];
$members = array_map($backend->lock(...), $keys);
$multi = new MultiLock(...$members);
$rival = new Peer();
$free = function () use ($backend, $keys) {
    return array_values(array_filter(
        $keys,
        fn ($key) => ($lock = $backend->lock($key))->lock(0) && $lock->unlock(),
    ));
};

Expect::false($multi->unlock() || $multi->isHeld() || $multi->extend());
Expect::same(0.0, $multi->remaining());
Expect::true($multi->lock() && $multi->tryLock() && $multi->unlock());
Expect::true($multi->isHeld() && $multi->extend());
Expect::same([], $rival->run($free));
Expect::true($multi->unlock());
Expect::same($keys, $rival->run($free));

$obstacle = $backend->remoteLock('c');
$obstacle->lock();
Expect::false($multi->tryLock());
Expect::false($multi->lock(0.1));
Expect::throws(TimeoutException::class, fn () => $multi->synchronized(fn () => print 'ran', 0.1), 'c"');
Expect::same(['a', 'b'], $rival->run($free));
$obstacle->unlock();

Expect::same(42, $multi->synchronized(fn () => $rival->run($free) ?: 42));
Expect::throws(DomainException::class, fn () => $multi->synchronized(fn () => throw new DomainException()));
Expect::same($keys, $rival->run($free));

$multi->lock();
unset($multi);
Expect::same($keys, $rival->run($free), 'the hold ends with the MultiLock, although its members live on');
Expect::throws(ValueError::class, fn () => new MultiLock($members[0], $backend->lock('a')), 'twice');
echo "done\n";
?>
--EXPECT--
done
