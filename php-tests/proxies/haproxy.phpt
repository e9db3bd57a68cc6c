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
    if (!$direct->has('lease')) {
        Expect::true($direct->canLock('idle', Clock::patience()), "$name: the lock ends with its connection");
    }
    Expect::same($direct->has('lease'), $holder->isHeld(), $name);
    Expect::same($direct->has('lease'), $holder->unlock(), $name);

    $spare = $name === 'redis' ? $backup : new $primary($backup->port, $primary->name);
    if ($name !== 'redis') {
        $spare->createIfMissing();
    }
    $proxy = new HaproxyServer($primary->port, $backup->port);
    $holder = $behind($proxy)->lock('key', ttl: 600);
    $holder->lock();
    $proxy->switchToBackup();
    $proxy->closePrimarySessions();
    Expect::false($holder->isHeld() || $holder->unlock(), "$name: the backup has no such lock");
    Expect::true($holder->tryLock(), $name);
    Expect::false((new Backend($name, [$spare->url()], []))->canLock('key'), "$name: it is taken on the backup");
    Expect::true($holder->unlock(), $name);
}
echo "done\n";
?>
--EXPECT--
done
