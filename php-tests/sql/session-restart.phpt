--TEST--
Live holders keep their session locks through a crash and a clean restart, and waiters keep waiting
--ENV--
NEEDS=mysql postgres
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, MysqlServer, PostgresServer};

require __DIR__ . '/../support/bootstrap.php';

foreach (['mysql' => MysqlServer::class, 'postgres' => PostgresServer::class] as $name => $class) {
    $server = new $class();
    $server->pdo()->exec($name === 'mysql'
        ? 'CREATE USER app@localhost; GRANT SELECT ON test.* TO app@localhost'
        : 'CREATE USER app');
    $backend = (new Backend($name, [$server->url()], []))->withOptions('user=app&grace=' . Clock::scaled(2));
    $events = ['crash' => $server->restart(...), 'clean restart' => $server->restartCleanly(...)];
    if ($name === 'postgres') {
        $events['crash of one process'] = function () use ($server) {
            $pdo = $server->pdo();
            posix_kill($pdo->query('SELECT pg_backend_pid()')->fetchColumn(), SIGKILL);
            Clock::until(fn () => preg_match('/reinitializing.*ready to accept/s', $server->log()), 'recovery');
        };
    }

    $locks = [];
    foreach (range(1, 50) as $number) {
        ($locks["writer $number"] = $backend->lock("writer $number"))->lock();
    }
    ($waiter = $backend->remoteLock('writer 2'))->beginWait('lock', 10 * Clock::patience());
    if ($backend->has('readers')) {
        $fence = $locks['writer 1']->fence();
        ($locks['reader'] = $backend->lock('shared'))->lockShared();
        ($promoter = $backend->remoteLock('shared'))->lockShared();
        $promoter->beginWait('promote', 10 * Clock::patience());
    }
    $rival = $backend->remoteLock('writer 1');

    foreach ($events as $event => $restart) {
        ($brief = $backend->lock('brief'))->lock();
        $restart();
        Expect::true($brief->unlock(), "$name, $event: an unlock in the grace");
        Expect::false($rival->tryLock(), "$name, $event");
        Expect::true($backend->canLock('free'), "$name, $event: the grace is not 'busy'");
        foreach ($locks as $key => $lock) {
            Expect::true($lock->isHeld(), "$name, $event: $key");
        }
        Expect::true($waiter->peer->staysBusy(0.05), "$name, $event: the waiter");
        $backend->has('readers') && Expect::true($promoter->peer->staysBusy(0.05), "$event: the promoter");
    }

    foreach ($locks as $key => $lock) {
        Expect::true($lock->unlock(), "$name: $key");
    }
    Expect::true($waiter->result() && $waiter->unlock(), $name);
    Expect::true($rival->tryLock(), $name);
    if ($backend->has('readers')) {
        Expect::true($promoter->result() && $promoter->demote() && $promoter->unlock());
        Expect::between($fence + 1, INF, $rival->fence());
    }
    Expect::true($rival->unlock(), $name);
}
echo "done\n";
?>
--EXPECT--
done
