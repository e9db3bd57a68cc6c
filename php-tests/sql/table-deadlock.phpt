--TEST--
Table: a statement that loses a SQL deadlock, or whose snapshot is outdated, is repeated
--ENV--
NEEDS=mysql
--FILE--
<?php

use DistLock\Harness\{Backend, Cleanup, Clock, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('mysql-table')->withOptions('timeout=30');
$lock = $backend->remoteLock('key');
Expect::true($lock->lock());
[$rival, $observer] = [$backend->stores[0]->pdo(), $backend->stores[0]->pdo()];
$rival->exec('CREATE TABLE ballast (id INT)');
$row = "id = UNHEX(SHA2('key', 256))";

// The release queues for the row, and the rival, which is too heavy to be the victim, queues behind it.
$rival->beginTransaction();
Cleanup::add(fn () => $rival->inTransaction() && $rival->rollBack());
$rival->exec('INSERT INTO ballast VALUES ' . implode(',', array_fill(0, 100, '(1)')));
$rival->query("SELECT * FROM locks WHERE $row LOCK IN SHARE MODE")->fetchAll();
$lock->begin('unlock');
$waiting = "SELECT COUNT(*) FROM information_schema.innodb_trx JOIN information_schema.processlist
    ON id = trx_mysql_thread_id WHERE db = DATABASE() AND trx_state = 'LOCK WAIT'";
Clock::until(function () use ($observer, $waiting) {
    // InnoDB refreshes this table only when nobody has read it for 0.1 s.
    Clock::pass(0.15);
    return $observer->query($waiting)->fetchColumn();
}, 'the release to queue');
$rival->exec("UPDATE locks SET counter = 5 WHERE $row");
Expect::true($lock->peer->staysBusy(0.1));
$rival->commit();
Expect::true($lock->result());

// MariaDB 11.8 reports a row that has changed since the snapshot. The trigger does so once for each session.
$rival->exec('CREATE TRIGGER outdated BEFORE INSERT ON locks FOR EACH ROW IF @refused IS NULL THEN
    SET @refused = 1; SIGNAL SQLSTATE "HY000" SET MYSQL_ERRNO = 1020; END IF');
Expect::true($lock->tryLock());
echo "done\n";
?>
--EXPECT--
done
