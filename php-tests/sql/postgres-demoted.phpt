--TEST--
PostgreSQL: a server that is demoted under open connections grants and confirms no advisory lock
--ENV--
NEEDS=postgres
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Clock, Expect, PgBouncerServer, PostgresServer};

require __DIR__ . '/../support/bootstrap.php';

$server = new PostgresServer();
$pooler = new PgBouncerServer($server->database());
$setReadOnly = function (string $value) use ($server) {
    $admin = $server->pdo();
    $admin->exec("ALTER SYSTEM SET default_transaction_read_only = $value");
    $admin->exec('SELECT pg_reload_conf()');
    $current = fn () => $server->pdo()->query('SHOW default_transaction_read_only')->fetchColumn();
    Clock::until(fn () => $current() === $value, 'the reload');
};
foreach ([$server->url(), $pooler->url()] as $url) {
    [$held, $next] = [new PostgresLock('held', $url), new PostgresLock('next', "$url?timeout=9")];
    Expect::true($held->lock() && $next->lock() && $next->unlock());
    $setReadOnly('on');
    Expect::throws(BackendException::class, $next->tryLock(...), 'read-only', $url);
    Expect::false($held->isHeld(), $url);
    $held->unlock();
    $setReadOnly('off');
    Expect::true($next->tryLock() && $next->unlock(), $url);
}

// The connection to the pooler stays open while its server comes back as a standby.
$server->kill();
touch("$server->dir/data/standby.signal");
$server->start();
Expect::throws(BackendException::class, $next->tryLock(...), 'read-only');
echo "done\n";
?>
--EXPECT--
done
