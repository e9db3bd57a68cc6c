--TEST--
password_file is read at each new connection, on every server
--ENV--
NEEDS=mysql postgres
--FILE--
<?php

use DistLock\{BackendException, Lock};
use DistLock\Harness\{Expect, MemcachedServer, MysqlServer, PostgresServer, RedisServer, SentinelGroup, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$dir = TempDir::create();
$secret = ' s3cret é';
file_put_contents("$dir/users", "app:s3cret\n");
file_put_contents("$dir/hba", "host all postgres 127.0.0.1/32 trust\nhost all app 127.0.0.1/32 scram-sha-256\n");
[$redis, $mysql] = [new RedisServer(password: $secret), new MysqlServer()];
$redis->call('ACL', 'SETUSER', 'app', 'on', '>other s3cret', '~*', '&*', '+@all');
$postgres = new PostgresServer(['hba_file' => "$dir/hba"]);
$postgres->pdo()->exec("CREATE USER app PASSWORD '$secret'");
foreach (['localhost', '127.0.0.1'] as $host) {
    $mysql->pdo()->exec("CREATE USER app@'$host' IDENTIFIED BY '$secret'; GRANT SELECT ON test.* TO app@'$host'");
}
$sentinel = (new SentinelGroup(replicas: 0, sentinelPassword: 's3cret'))->sentinels[0];
$memcached = new MemcachedServer(['--auth-file', "$dir/users"]);

$file = "$dir/password";
$passwords = [
    "redis://{$redis->address()}?password_file=$file" => "$secret\n",
    "redis://app@{$redis->address()}?password_file=$file" => 'other s3cret',
    "redis+sentinel://{$sentinel->address()}/locks?replicas=0&sentinel_password_file=$file" => "s3cret\n",
    "memcache://app@{$memcached->address()}?password_file=$file" => "s3cret\r\n",
    "mysql://app@{$mysql->address()}/test?password_file=$file" => "\u{feff}$secret\r\n",
    "pgsql:host=127.0.0.1;port=$postgres->port;dbname=test;user=app;password_file=$file" => "$secret\n\n",
];
foreach ($passwords as $url => $contents) {
    $lock = Lock::for('key', $url);
    Expect::throws(BackendException::class, $lock->tryLock(...), $file, $url);
    file_put_contents($file, 'old s3cret');
    Expect::lacks('s3cret', Expect::throws(BackendException::class, $lock->tryLock(...), what: $url)->getMessage());
    file_put_contents($file, $contents);
    Expect::true($lock->synchronized('is_object'), $url);
    unlink($file);
}

posix_mkfifo("$dir/pipe", 0600);
file_put_contents("$dir/empty", "\n");
file_put_contents("$dir/long", str_repeat('x', 65537));
file_put_contents("$dir/utf16", "s\0e\0");
foreach (['pipe' => 'regular file', 'empty' => 'is empty', 'long' => 'longer', 'utf16' => 'NUL'] as $name => $why) {
    $lock = Lock::for('key', "redis://{$redis->address()}?password_file=$dir/$name");
    Expect::throws(BackendException::class, $lock->tryLock(...), $why);
}
Expect::throws(ValueError::class, fn () => Lock::for('key', "redis://:a@a.invalid?password_file=$file"), 'both');
echo "done\n";
?>
--EXPECT--
done
