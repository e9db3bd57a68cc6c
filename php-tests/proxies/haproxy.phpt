--TEST--
Through HAProxy, an idle timeout or a switch of server keeps a hold or reports its loss
--ENV--
NEEDS=mysql postgres
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, HaproxyServer, MysqlServer, PostgresServer, RedisServer};

require __DIR__ . '/../support/bootstrap.php';

$mysql = new MysqlServer();
$backups = ['redis' => new RedisServer(), 'mysql' => $mysql, 'mysql-table' => $mysql];
foreach ($backups + ['postgres' => new PostgresServer()] as $name => $backup) {
    $direct = Backend::start($name);
    [$primary] = $direct->stores;
    $behind = fn (HaproxyServer $proxy) => new Backend($name, [$proxy->urlOf($primary)], []);

    $proxy = new HaproxyServer($primary->port, idleTimeout: Clock::scaled(1));
    $holder = $behind($proxy)->lock('idle', ttl: 600);
    $holder->lock();
    $blocker = $direct->lock('awaited', ttl: 600);
    $blocker->lock();
    $waiter = $behind($proxy)->remoteLock('awaited');
    $waiter->beginWait('lock', Clock::patience());
    Expect::true($waiter->peer->staysBusy(Clock::scaled(1.3)), $name);
    Expect::true($blocker->unlock() && $waiter->result(), "$name: a wait outlasts the idle timeout");
    $waiter->unlock();
    Expect::true($holder->isHeld() && $holder->unlock(), "$name: a holder's looks keep its connection open");

    $spare = $name === 'redis' ? $backup : new $primary($backup->port, $primary->name);
    if ($name !== 'redis') {
        $spare->createIfMissing();
    }
    $proxy = new HaproxyServer($primary->port, $backup->port);
    $holder = $behind($proxy)->lock('key', ttl: 600);
    $holder->lock();
    $proxy->switchToBackup();
    $proxy->closePrimarySessions();
    $isReclaimed = $holder->isHeld();
    Expect::same($isReclaimed, !(new Backend($name, [$spare->url()], []))->canLock('key'), "$name: on the backup");
    Expect::same($isReclaimed, $holder->unlock(), $name);
    Expect::true($holder->tryLock(), $name);
    Expect::false((new Backend($name, [$spare->url()], []))->canLock('key'), "$name: it is taken on the backup");
    Expect::true($holder->unlock(), $name);
}
echo "done\n";
?>
--EXPECT--
done
