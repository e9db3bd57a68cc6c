--TEST--
Watching many holds costs a few requests, and finds a deleted row or a killed session
--ENV--
NEEDS=mysql postgres
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../support/bootstrap.php';

foreach (['mysql', 'postgres', 'mysql-table', 'postgres-table'] as $name) {
    $backend = Backend::start($name)->proxied();
    $lease = $backend->has('lease') ? ['ttl' => 600] : [];
    $locks = array_map(fn (int $number) => $backend->lock("key $number", ...$lease), range(0, 999));
    array_map(fn ($lock) => Expect::true($lock->tryLock()), $locks);
    $lost = fn () => array_keys(array_filter($locks, fn ($lock) => $lock->remaining() === 0.0));

    $requests = fn () => $backend->proxies[0]->counts()['requests'];
    [$since, $before] = [Clock::now(), $requests()];
    Clock::pass(1);
    // The proxy counts a long statement once for each piece that it reads.
    Expect::between(0, 30 * (Clock::now() - $since), $requests() - $before, $name);
    Expect::same([], $lost(), $name);

    if ($backend->has('lease')) {
        $backend->stores[0]->pdo()->exec("DELETE FROM locks WHERE name = 'key 777'");
        Expect::same([777], Clock::until($lost, 'the loss', Clock::scaled(5)), $name);
    }
    $backend->wipe();
    Clock::until(fn () => count($lost()) === 1000, "all to be lost on $name", Clock::scaled(5));
    array_map(Expect::lost(...), $locks);
}
echo "done\n";
?>
--EXPECT--
done
