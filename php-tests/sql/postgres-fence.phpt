--TEST--
PostgreSQL: a fence comes from the holder's server, and a slow one delays no other hold
--ENV--
NEEDS=postgres
--FILE--
<?php

use DistLock\{BackendException, LostException};
use DistLock\Harness\{Clock, Expect, PostgresServer, TempDir};

require __DIR__ . '/../support/bootstrap.php';

[$old, $new] = [new PostgresServer(), new PostgresServer()];
$link = TempDir::create() . '/.s.PGSQL.5432';
foreach (['true', 'false'] as $isPooled) {
    $url = "$link?dbname=test&pgbouncer=$isPooled";
    [$lock, $other] = [new PostgresLock('key', $url), new PostgresLock('other', $url)];
    symlink("$old->dir/.s.PGSQL.$old->port", $link);
    Expect::true($lock->lock() && $other->lock());
    unlink($link);
    symlink("$new->dir/.s.PGSQL.$new->port", $link);
    Expect::throws(LostException::class, $lock->fence(...));
    $lock->unlock();
    $other->unlock();
    unlink($link);
}

// Commits wait for a standby that is not there.
$stalled = new PostgresServer();
$stalled->pdo()->exec("ALTER SYSTEM SET synchronous_standby_names = 'absent'");
$stalled->restart();
$url = "{$stalled->url()}?timeout=" . Clock::scaled(1);
[$lock, $other] = [new PostgresLock('key', $url), new PostgresLock('other', $url)];
Expect::true($lock->lock() && $other->lock());
Expect::throws(BackendException::class, $lock->fence(...), 'timed out');
Expect::true($other->isHeld() && $other->unlock());
Expect::throws(BackendException::class, $lock->fence(...), 'timed out');
Expect::true($lock->unlock());
Clock::until(fn () => !$lock->isLocked(), 'the stalled session to end');
echo "done\n";
?>
--EXPECT--
done
