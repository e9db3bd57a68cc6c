--TEST--
Database URLs work as frameworks write them, and a bad one is named without its password
--ENV--
NEEDS=mysql postgres
--FILE--
<?php

use DistLock\{BackendException, Lock};
use DistLock\Harness\{Expect, MysqlServer, Peer, PostgresServer};

require __DIR__ . '/../support/bootstrap.php';

function expectSameLock(string $class, string $plain, array $spellings): void
{
    $holder = new $class('key', $plain);
    $holder->lock();
    foreach ($spellings as $url) {
        $rival = new $class('key', $url);
        Expect::false($rival->tryLock(), $url);
    }
    $holder->unlock();
}

$mysql = new MysqlServer();
[$address, $socket] = [$mysql->address(), $mysql->socket()];
expectSameLock(MysqlLock::class, $mysql->url(), [
    "mysql://root:@$address/test?serverVersion=10.11.2-MariaDB&charset=utf8mb4",
    " PDO-MySQL://root@$address/test/ ",
    "mariadb://root@$address/test?collation=utf8mb4_bin&ssl-mode=DISABLED",
    "mysql2://root@$address/test?ssl-mode=PREFERRED",
    "mysql://root@$address/test?reconnect=true&pool=5&defaultTableOptions[charset]=utf8mb4",
    "$address/test",
    "mysql://root@localhost/test?unix_socket=$socket",
    "mysql://root@/test?socket=$socket",
    'mysql://root@' . rawurlencode($socket) . '/test',
    "unix://$socket?user=root&dbname=test",
    "$socket?db=test",
    "mysql://root@$address/test?driver=pdo_mysql&prefix=app_&modes[]=ANSI&defaultTableOptions[engine]=InnoDB",
    "mysql:host=127.0.0.1;port=$mysql->port;dbname=test;charset=utf8mb4",
    "mysql:dbname=test; host=127.0.0.1; port=$mysql->port; unix_socket=/unused; user=root; password=;",
    "mysql:host=localhost;port=1;unix_socket=$socket;dbname=test",
]);
$dsn = 'mysql:host=localhost;dbname=test';
$peer = new Peer(['pdo_mysql.default_socket' => $socket]);
Expect::true($peer->run(fn () => Lock::for('key', $dsn)->synchronized('is_object')), 'localhost is the socket');
$mysql->pdo()->exec("CREATE USER app@localhost IDENTIFIED BY 'a;b,c %41'; GRANT ALL ON test.* TO app@localhost");
$dsn = "mysql:unix_socket=$socket;dbname=test;user=app;password=a;;b,c %41";
Expect::true(new PDO($dsn) && Lock::for('key', $dsn)->synchronized('is_object'));

$postgres = new PostgresServer();
[$address, $dir, $port] = [$postgres->address(), $postgres->dir, $postgres->port];
expectSameLock(PostgresLock::class, $postgres->url(), [
    "postgresql://postgres@$address/test?serverVersion=15&charset=utf8",
    "pgsql://postgres@$address/test?sslmode=prefer&search_path=public",
    "pdo-pgsql://postgres@$address/test?sslmode=disable&application_name=shop&options=-c%20work_mem%3D1MB",
    "postgresql+advisory://postgres@$address/test?pgbouncer=true",
    "postgres://postgres@$address/test?supa=base-pooler.x&connection_limit=1&pool_timeout=0&keepalives=1",
    "postgres:///test?host=$dir&port=$port&user=postgres",
    "postgres://postgres@/test?host=$dir&port=$port",
    "postgres://postgres@localhost:$port/test?host=$dir&sslmode=require",
    'postgres://postgres@' . rawurlencode($dir) . ":$port/test",
    "$dir/.s.PGSQL.$port?dbname=test",
    "postgres://postgres@$address/test?connect_timeout=0&fallback_application_name=a&load_balance_hosts=random",
    "pgsql:host=127.0.0.1;port=$port;dbname='test';user=postgres;client_encoding='utf8';sslmode=prefer",
    "pgsql+advisory:host=$dir port=$port dbname=test options='-c work_mem=1MB' application_name='it\\'s'",
    "hostaddr = 127.0.0.1 port=$port dbname=te\\st",
]);

foreach (['mysql' => $mysql, 'postgres' => $postgres] as $scheme => $server) {
    $url = "$scheme://nobody:hunter2@{$server->address()}/test";
    $reasons = [
        '?sslmod=require' => 'unknown option "sslmod"',
        '?sslmode=maybe' => 'bad option "sslmode"',
        '?sslmode=disable&tls_verify=1' => 'disables TLS',
        '?sslkey=/key.pem' => 'without "sslcert"',
        '?port=0' => 'bad option "port"',
        '/more' => 'only the database',
        '%00' => 'NUL',
    ];
    foreach ($reasons as $suffix => $reason) {
        $error = Expect::throws(ValueError::class, fn () => Lock::for('key', $url . $suffix), $reason);
        Expect::lacks('hunter2', $error->getMessage());
    }
    $error = Expect::throws(BackendException::class, Lock::for('key', $url)->lock(...), 'nobody');
    Expect::contains($server->address(), $error->getMessage());
    Expect::lacks('hunter2', $error->getMessage());
    Expect::throws(BackendException::class, Lock::for('key', "$url?sslmode=require")->lock(...));
}
// These name a socket, although they look like a database or a list of hosts.
mkdir("$dir/a,b");
$sockets = [
    'postgresql:///etc' => 'postgres:///etc/.s.PGSQL.5432/postgres',
    'postgresql://%2Fabsent' => 'postgres:///absent/.s.PGSQL.5432/postgres',
    "postgresql:///shop?host=$dir/a,b" => "postgres://$dir/a,b/.s.PGSQL.5432/shop",
    'mysql:///shop?host=/a,b' => 'mysql:///a,b/shop',
];
foreach ($sockets as $url => $server) {
    Expect::same($server, DistLock\Lock::for('key', strtr($url, [',' => '%2C']))->__debugInfo()['server']);
}
Expect::throws(ValueError::class, fn () => new MysqlLock('key', $postgres->url()), '$server');
Expect::throws(ValueError::class, fn () => new PostgresLock('key', $mysql->url()), 'postgres://');
Expect::throws(BackendException::class, (new PostgresLock('key', $mysql->address()))->lock(...));
Expect::throws(BackendException::class, (new MysqlLock('key', "{$postgres->address()}?timeout=0.2"))->lock(...));
echo "done\n";
?>
--EXPECT--
done
