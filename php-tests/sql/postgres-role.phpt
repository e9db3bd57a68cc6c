--TEST--
PostgreSQL: a user whose sessions start in another role still finds and ends them
--ENV--
NEEDS=postgres
--FILE--
<?php

use DistLock\Harness\{Clock, Expect, SessionLocks};

require __DIR__ . '/../support/bootstrap.php';

$sql = new SessionLocks('postgres');
$user = $sql->database->name;
$sql->database->pdo()->exec(
    "CREATE ROLE {$user}_owner; CREATE USER $user IN ROLE {$user}_owner; ALTER USER $user SET role = {$user}_owner",
);
foreach (['false', 'true'] as $isPooled) {
    [$backend, $proxy] = $sql->proxied();
    $lock = $backend->withOptions("user=$user&pgbouncer=$isPooled&timeout=" . Clock::scaled(1))->lock('key');
    $lock->lock();
    $proxy->forgetConnections();
    Expect::true($lock->unlock());
    Expect::between(1, PHP_INT_MAX, $lock->synchronized(fn () => $lock->fence()));
}
echo "done\n";
?>
--EXPECT--
done
