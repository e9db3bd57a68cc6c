--TEST--
An uncontended cycle is two requests
--ENV--
NEEDS=mysql postgres
--FILE--
<?php

use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../support/bootstrap.php';

foreach (['mysql' => 0, 'postgres' => 0, 'mysql-table' => 12, 'postgres-table' => 12] as $name => $prunings) {
    $backend = Backend::start($name)->proxied();
    $cycle = fn () => $backend->lock('key')->synchronized(fn () => null);
    $cycle();
    $before = $backend->proxies[0]->counts()['requests'];
    array_map($cycle, range(1, 50));
    Expect::between(100, 100 + $prunings, $backend->proxies[0]->counts()['requests'] - $before, $name);
    Expect::same(1, $backend->proxies[0]->counts()['connections']);
}
echo "done\n";
?>
--EXPECT--
done
