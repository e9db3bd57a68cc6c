--TEST--
A hold is renewed on its own connection when no other can be opened
--ENV--
NEEDS=mysql
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, MemcachedServer, MysqlDatabase, Port, RedisServer};

require __DIR__ . '/../support/bootstrap.php';

$ttl = Clock::scaled(1.5);
$take = function (string $url, ...$options) use ($ttl) {
    $lock = DistLock\Lock::for('key', $url, ...$options, ttl: $ttl, renew: true);
    $lock->lock();
    return $lock;
};
$fill = function ($server, string $command) {
    do {
        $sockets[] = $socket = Port::connect($server->port);
        @fwrite($socket, "$command\r\n");
    } while (!str_contains((string) @fgets($socket), 'ERR') && !feof($socket));
    return $sockets;
};

[$redis, $memcached] = [new RedisServer(['maxclients 8']), new MemcachedServer(['-c', '60', '-t', '1'])];
$locks = ['maxclients' => $take($redis->url()), '-c' => $take($memcached->url())];
$crowd = [$fill($redis, 'PING'), $fill($memcached, 'version')];

$rotated = new RedisServer(password: 'old');
$locks['rotated password'] = $take($rotated->url());
$rotated->call('CONFIG', 'SET', 'requirepass', 'new');

$database = MysqlDatabase::fresh();
$database->pdo()->exec("CREATE USER $database->name WITH MAX_USER_CONNECTIONS 1");
$database->pdo()->exec("GRANT ALL ON $database->name.* TO $database->name");
$locks['table'] = $take("mysql://$database->name@{$database->address()}/$database->name", table: 'locks');

$backend = Backend::start('redis');
$starved = $backend->remoteLock('key', ttl: $ttl, renew: true);
$starved->lock();
$starved->peer->run(function ($context) {
    posix_setrlimit(POSIX_RLIMIT_NOFILE, 64, 64);
    while ($context->files[] = @fopen('/dev/null', 'r')) {
    }
});
$locks['ulimit -n'] = $starved;

for ($end = Clock::now() + 2 * $ttl; Clock::now() < $end;) {
    Expect::true($locks['table']->isHeld(), 'a statement beside a renewal');
}
$starved->peer->run(fn ($context) => $context->files = []);
foreach ($locks as $case => $lock) {
    Expect::true($lock->unlock(), $case);
}
echo "done\n";
?>
--EXPECT--
done
