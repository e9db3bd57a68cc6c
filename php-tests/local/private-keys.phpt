--TEST--
No file that others can read has a key, while it is held or awaited or after its holder was killed
--FILE--
<?php

use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../support/bootstrap.php';

foreach (['file', 'memory'] as $name) {
    $backend = Backend::start($name);
    $expectNoKey = function (string $when) use ($backend, $name) {
        $files = glob($backend->stores[0]->path . '/*');
        Expect::different([], $files);
        foreach ($files as $file) {
            Expect::false(str_contains($file . file_get_contents($file), 'ann@'), "$name, $when");
        }
    };
    foreach (['ann@example.org', 'ann@' . str_repeat('x', 20), 'ann@' . str_repeat('x', 21)] as $key) {
        [$holder, $waiter] = [$backend->remoteLock($key), $backend->remoteLock($key)];
        Expect::true($holder->lock());
        $waiter->beginWait('lockShared');
        $expectNoKey('held and awaited');
        Expect::true($holder->unlock() && $waiter->result());
        $waiter->process->kill();
        $expectNoKey('released and killed');
    }
}
echo "done\n";
?>
--EXPECT--
done
