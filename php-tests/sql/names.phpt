--TEST--
Keys are binary and long, and each database has its own
--ENV--
NEEDS=mysql postgres
--FILE--
<?php

use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../support/bootstrap.php';

$long = str_repeat("\xff", 1023);
// The last two have the same CRC32.
$keys = ['a', 'A', 'a ', "a\0", "a\0b", "'; --\\", "\u{1F512}", "{$long}a", "{$long}b", 'plumless', 'buckeroo'];
foreach (['mysql', 'mysql-table', 'postgres', 'postgres-table'] as $name) {
    $locks = [];
    foreach ([Backend::start($name), Backend::start($name)] as $backend) {
        foreach ($keys as $key) {
            $locks[] = $lock = $backend->lock($key, prefix: $long);
            Expect::false($lock->isLocked());
            Expect::true($lock->tryLock(), $name);
            Expect::true($lock->isLocked());
            $rival = $backend->lock($key, prefix: $long);
            Expect::false($rival->tryLock());
        }
    }
    array_map(fn ($lock) => Expect::true($lock->unlock()), $locks);
}
echo "done\n";
?>
--EXPECT--
done
