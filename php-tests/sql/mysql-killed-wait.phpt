--TEST--
MySQL: a wait that an administrator kills is neither busy nor granted
--ENV--
NEEDS=mysql
--FILE--
<?php

use DistLock\Harness\{Expect, SessionLocks};

require __DIR__ . '/../support/bootstrap.php';

$sql = new SessionLocks('mysql');
$holder = $sql->backend->lock('key');
$holder->lock();
$waiter = $sql->backend->remoteLock('key');
$waiter->begin('lock', 1000);
$admin = $sql->database->pdo();
foreach (['KILL QUERY', 'KILL'] as $kill) {
    $sql->awaitWaiters(1);
    $id = $admin->query("SELECT id FROM information_schema.processlist WHERE db = DATABASE() AND state = 'User lock'");
    $admin->exec("$kill {$id->fetchColumn()}");
    Expect::true($waiter->peer->staysBusy(0.3), $kill);
}
$sql->awaitWaiters(1);
$holder->unlock();
Expect::true($waiter->result());
echo "done\n";
?>
--EXPECT--
done
