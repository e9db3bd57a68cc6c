--TEST--
PostgreSQL: a commit whose wait for the standby is cancelled gives no lock and no fence
--ENV--
NEEDS=postgres
--FILE--
<?php

use DistLock\{BackendException, Lock};
use DistLock\Harness\{Expect, Peer, PostgresServer};

require __DIR__ . '/../support/bootstrap.php';

$server = new PostgresServer(['client_min_messages' => 'error']);
$url = "{$server->url()}?timeout=20";
Expect::false(Lock::for('key', $url, table: 'locks')->isLocked());
$server->pdo()->exec("ALTER SYSTEM SET synchronous_standby_names = 'absent'");
$server->restart();

$admin = $server->pdo();
foreach (['a row' => 'locks', 'a fence' => null] as $name => $table) {
    $peer = new Peer();
    $peer->begin(function () use ($url, $table) {
        try {
            $lock = Lock::for('key', $url, table: $table);
            return $lock->tryLock() && ($table !== null || $lock->fence());
        } catch (BackendException $error) {
            return $error->getMessage();
        }
    });
    while ($peer->staysBusy(0.02)) {
        $admin->query("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'");
    }
    Expect::contains('synchronous standby', (string) $peer->result(), $name);
}
echo "done\n";
?>
--EXPECT--
done
