--TEST--
Holds share sessions, but never two of the same key
--ENV--
NEEDS=mysql postgres
--FILE--
<?php

use DistLock\MultiLock;
use DistLock\Harness\{Expect, SessionLocks};

require __DIR__ . '/../support/bootstrap.php';

foreach (SessionLocks::each() as $sql) {
    [$backend, $proxy] = $sql->proxied();
    $locks = array_map(fn ($index) => $backend->lock("key $index"), range(0, 999));
    $all = new MultiLock(...$locks);
    Expect::true($all->tryLock());
    Expect::same(1, $proxy->counts()['connections'], $sql->name);

    $sibling = $backend->lock('key 7');
    Expect::false($sibling->tryLock());
    Expect::busy($sibling);
    Expect::true($all->isHeld());
    Expect::true($all->unlock());
    Expect::true($sibling->tryLock());
    Expect::false($locks[7]->tryLock());
    $sibling->unlock();

    // Each of these is won by waiting.
    $rival = $sql->backend->remoteLock('unused')->peer;
    $direct = $sql->backend;
    $rival->run(function ($context) use ($direct) {
        $context->locks = array_map(fn ($index) => $direct->lock("key $index"), range(0, 19));
        array_map(fn ($lock) => $lock->lock(), $context->locks);
    });
    foreach (range(0, 19) as $index) {
        Expect::busy($locks[$index]);
        $rival->begin(function ($context) use ($sql, $index) {
            $sql->awaitWaiters(1);
            return $context->locks[$index]->unlock();
        });
        Expect::true($locks[$index]->lock());
        Expect::true($rival->result());
    }
    Expect::between(1, 12, $proxy->counts()['open'], "connections on $sql->name");
    foreach (range(0, 19) as $index) {
        Expect::true($locks[$index]->unlock());
        Expect::false($locks[$index]->isLocked());
    }
}
echo "done\n";
?>
--EXPECT--
done
