--TEST--
The grace is waited out once, and helps neither a killed session nor a holder that sleeps through it
--ENV--
NEEDS=mysql postgres
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, MysqlServer, PostgresServer, Proxy};

require __DIR__ . '/../support/bootstrap.php';

foreach (['mysql' => MysqlServer::class, 'postgres' => PostgresServer::class] as $name => $class) {
    $server = new $class();
    $with = fn (string $options) => (new Backend($name, [$server->url()], []))->withOptions($options);
    [$patient, $brief, $reckless] = [$with('grace=30'), $with('grace=0.2'), $with('grace=0')];
    Expect::same([], DistLock\check($server->url()), $name);
    Expect::contains('remove grace=0', implode(DistLock\check($reckless->url())), $name);

    [$killed, $unprotected] = [$patient->lock('killed'), $reckless->lock('unprotected')];
    [$asleep, $overtaken] = [$brief->remoteLock('asleep'), $patient->remoteLock('overtaken')];
    array_map(fn ($lock) => Expect::true($lock->lock()), [$killed, $unprotected, $asleep, $overtaken]);
    $asleep->process->freeze();
    $overtaken->process->freeze();
    $server->restart();

    Expect::lost($unprotected, $name);
    Expect::true($killed->isHeld(), "$name: it is reclaimed");
    $server->database()->killSessions();
    Clock::until(fn () => $killed->remaining() === 0.0, 'the loss', Clock::scaled(5));
    Expect::lost($killed, "$name: a session that is killed in the grace");

    Expect::true(($intruder = $reckless->lock('overtaken'))->tryLock(), "$name: grace=0 waits for nobody");
    $overtaken->process->thaw();
    Expect::lost($overtaken, $name);
    Expect::true($intruder->unlock(), $name);

    $first = $brief->lock('asleep');
    Expect::true($first->tryLock() && $first->waited() >= 0.2 && $first->unlock(), $name);
    $asleep->process->thaw();
    Expect::lost($asleep, "$name: its key is free again, but another has had it");

    $proxy = new Proxy($server->port);
    ($cutOff = $with("port=$proxy->port")->lock('cut off'))->lock();
    $proxy->refuse();
    Clock::until(fn () => $cutOff->remaining() === 0.0, 'the loss behind a dead proxy', Clock::scaled(5));
    Expect::lost($cutOff, $name);

    $later = $patient->remoteLock('later');
    Expect::true($later->tryLock() && $later->waited() < 20 && $later->unlock(), "$name: a later process");
}

Expect::contains('track_counts', implode(DistLock\check($with('options=-ctrack_counts%3Doff')->url())));
$server->pdo()->exec('CREATE USER app; REVOKE EXECUTE ON FUNCTION pg_stat_get_archiver FROM PUBLIC');
$blind = $with('user=app');
Expect::contains('cannot see when the server started', implode(DistLock\check($blind->url())));
Expect::true($blind->canLock('key'));
echo "done\n";
?>
--EXPECT--
done
