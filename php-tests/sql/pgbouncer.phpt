--TEST--
PgBouncer: a held session is never lent out, and goes back as it came
--ENV--
NEEDS=postgres
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Backend, Clock, Expect, PgBouncerServer};

require __DIR__ . '/../support/bootstrap.php';

$direct = Backend::start('postgres');
$database = $direct->stores[0];
foreach (['transaction', 'session'] as $mode) {
    $pooler = new PgBouncerServer($database, $mode);
    $backend = $direct->withOptions("port=$pooler->port");
    [$lock, $killed] = [$backend->lock('key'), $backend->remoteLock('key')];
    Expect::true($killed->lock());
    $fence = $killed->fence();
    foreach (range(1, 5) as $client) {
        $rival = $backend->withOptions("timeout=1$client")->lock('key');
        Expect::false($rival->tryLock(), $mode);
    }
    $killed->process->kill();
    Expect::true($lock->lock(Clock::patience()));
    Expect::between($fence + 1, PHP_INT_MAX, $lock->fence());
    Expect::true($lock->unlock());
    Expect::false($direct->lock('key')->isLocked());
}

$pooler = new PgBouncerServer($database, poolSize: 1);
$direct->withOptions("port=$pooler->port")->lock('key')->synchronized(fn () => null);
$leftovers = "SELECT COUNT(*) FROM pg_settings WHERE source = 'session' AND name LIKE '%timeout'";
Expect::same(0, $pooler->database()->pdo()->query($leftovers)->fetchColumn());

$pooler = new PgBouncerServer($database, 'statement');
Expect::throws(BackendException::class, $direct->withOptions("port=$pooler->port")->lock('key')->lock(...), 'pooling');
Clock::until(fn () => !$direct->lock('key')->isLocked(), 'the refused attempt to leave no lock');
echo "done\n";
?>
--EXPECT--
done
