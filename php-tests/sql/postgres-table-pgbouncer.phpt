--TEST--
PostgreSQL table: through PgBouncer, holders and waiters share one server connection and leave nothing in it
--ENV--
NEEDS=postgres
--FILE--
<?php

use DistLock\Harness\{Backend, Crowd, Expect, PgBouncerServer};

require __DIR__ . '/../support/bootstrap.php';

$direct = Backend::start('postgres-table')->withOptions('timeout=30');
foreach (['transaction', 'statement'] as $mode) {
    $pooler = new PgBouncerServer($direct->stores[0], $mode, poolSize: 1);
    $pooled = $direct->withOptions("port=$pooler->port");
    $crowd = new Crowd($pooled, 'key', ['lock', 'fence'], ['retryInterval' => 0.005]);
    $crowd->add($direct, 'fence');
    $crowd->awaitTurns(10);
    $crowd->stop();

    [$lock, $heir] = [$pooled->lock('key'), $pooled->lock('key')];
    Expect::true($lock->lock() && $heir->resume($lock->detach(ttl: 600)) && $heir->extend() && $heir->unlock(), $mode);
    $leftovers = "SELECT name FROM pg_settings WHERE source = 'session' AND name ~ 'timeout|commit|bytea'
        UNION SELECT pg_listening_channels()
        UNION SELECT mode FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()";
    Expect::same([], $pooler->database()->pdo()->query($leftovers)->fetchAll(), $mode);
}
echo "done\n";
?>
--EXPECT--
done
