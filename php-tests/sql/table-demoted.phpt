--TEST--
Table: a demoted server confirms and renews nothing, and no replica has to run a statement
--ENV--
NEEDS=mysql
--FILE--
<?php

use DistLock\{BackendException, UnsupportedException};
use DistLock\Harness\{Clock, Expect, MysqlServer};

require __DIR__ . '/../support/bootstrap.php';

$server = new MysqlServer(['--log-bin=binlog', '--server-id=1', '--binlog-format=MIXED']);
$admin = $server->pdo();
$make = fn (string $key, float $ttl = 600) => new MysqlLock($key, $server->url(), 'locks', ttl: $ttl, renew: false);

// root may write there, so only our own check can refuse.
$calls = [
    'isHeld' => fn ($lock) => $lock->isHeld(),
    'extend' => fn ($lock) => $lock->extend(),
    'fence' => fn ($lock) => $lock->fence(),
    'holder' => fn ($lock) => $lock->holder(),
    'resume' => fn ($lock) => ($heir = $make('resume'))->resume($lock->token()),
    'forceUnlock' => fn ($lock) => $lock->forceUnlock(),
    'unlock' => fn ($lock) => $lock->unlock(),
];
foreach ($calls as $name => $call) {
    $lock = $make($name);
    $lock->lock();
    $admin->exec('SET GLOBAL read_only = 1');
    Expect::throws(BackendException::class, fn () => $call($lock), 'read-only');
    $admin->exec('SET GLOBAL read_only = 0');
    $lock->isHeld();
    $lock->unlock();
    $make($name)->forceUnlock();
    $lock->lock();
    $call($lock);
    // Some of the calls end the hold, and a loss that is known does not throw.
    Expect::same($lock->isHeld(), $lock->unlock(), $name);
}

$renewed = $make('renewed', Clock::scaled(1));
$renewed->lock();
$admin->exec('SET GLOBAL read_only = 1');
Clock::until(fn () => $renewed->remaining() === 0.0, 'the hold to be lost', Clock::scaled(10));
Expect::lost($renewed);
$admin->exec('SET GLOBAL read_only = 0');

$log = array_slice($admin->query('SHOW BINARY LOGS')->fetchAll(PDO::FETCH_COLUMN), -1)[0];
$events = $admin->query("SHOW BINLOG EVENTS IN '$log'")->fetchAll(PDO::FETCH_ASSOC);
$statements = implode(array_column(array_filter($events, fn ($event) => $event['Event_type'] === 'Query'), 'Info'));
Expect::contains('`locks`', $statements);
Expect::lacks('read_only', $statements);

$admin->exec("SET GLOBAL binlog_format = 'STATEMENT'");
$server->database()->killSessions();
Expect::throws(UnsupportedException::class, $make('key')->tryLock(...), 'binlog_format');
echo "done\n";
?>
--EXPECT--
done
