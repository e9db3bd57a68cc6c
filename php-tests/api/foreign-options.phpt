--TEST--
An option of another client that cannot work is refused by the name that was written
--FILE--
<?php

use DistLock\Lock;
use DistLock\Harness\{Expect, Peer};

require __DIR__ . '/../support/bootstrap.php';

$refusals = [
    'redis://a.invalid?prefix=app:' => 'unsupported option "prefix": pass the prefix to the lock',
    'redis://a.invalid?read_timeout=soon' => 'bad option "read_timeout"',
    'redis://a.invalid?dbindex=x' => 'bad option "dbindex"',
    'redis://a.invalid?cluster=predis' => 'bad option "cluster"',
    'redis://a.invalid?replication=predis' => 'bad option "replication"',
    'redis://a.invalid?redis_sentinel=' => 'bad option "redis_sentinel"',
    'redis://a.invalid?auth[]=a&auth[]=b&auth[]=hunter2' => 'bad option "auth"',
    'redis://a.invalid?parameters[Password]=hunter2' => 'unknown option "parameters[Password]"',
    'redis:?host[a.invalid]=password%3Dhunter2' => 'unknown option "host[...]=password"',
    'redis:?host[a.invalid]&host[b.invalid]' => 'cannot be sharded',
    'rediss://a.invalid?ssl[verify_peer]=maybe' => 'bad option "ssl[verify_peer]"',
    'rediss://a.invalid?stream[local_pk]=/key' => '"stream[local_pk]" without',
    'rediss://a.invalid?ssl[alpn_protocols]=h2' => 'unknown option "ssl[alpn_protocols]"',
    'rediss://a.invalid?ssl[ciphers]=a%00b' => 'bad option "ssl[ciphers]"',
    'rediss://a.invalid?ssl[peer_fingerprint][sha256]=00' => 'bad option "ssl[peer_fingerprint][sha256]"',
    'memcached://a.invalid?prefix_key=app' => 'unsupported option "prefix_key"',
    'memcached:?host[a.invalid]&host[b.invalid]' => 'cannot be sharded',
    'mysql://a.invalid/db?driverOptions[1009]=/ca.pem' => 'unsupported option "driverOptions[1009]"',
    'mysql://a.invalid/db?ssl-mode=maybe' => 'bad option "ssl-mode"',
    'mysql://a.invalid/db?ssl-key=/key' => '"ssl-key" without "ssl-cert"',
    'mysql://a.invalid/db?dbname_suffix=_test' => 'unknown option "dbname_suffix"',
    'mysql:host=a.invalid;database_name=db' => 'unknown option "database_name"',
    'mysql:host=a.invalid;password=a;hunter2' => 'a word without "="',
    "pgsql:host=a.invalid password='hunter2" => 'not closed',
    'pgsql:service=shop' => 'unsupported option "service"',
    'postgres://a.invalid/db?passfile=/pgpass' => 'unsupported option "passfile"',
    'postgres://a.invalid/db?require_auth=scram-sha-256' => 'unsupported option "require_auth"',
    'postgres://a.invalid/db?sslcrldir=/crl' => 'unsupported option "sslcrldir"',
    'postgres://a.invalid/db?sslcertmode=require' => 'bad option "sslcertmode"',
    'postgres://a.invalid/db?replication=database' => 'bad option "replication"',
    'postgres://a.invalid,b.invalid/db?port=1,2,3' => 'one for each host',
    '"redis://:hunter2@a.invalid"' => 'remove the quotes',
    " 'mysql://app:hunter2@a.invalid/db'" => 'remove the quotes',
];
foreach ($refusals as $url => $reason) {
    $error = Expect::throws(ValueError::class, fn () => Lock::for('key', $url), $reason, $url);
    Expect::lacks('hunter2', $error->getMessage());
}

$withVariable = new Peer(environment: ['PGHOST' => 'a.invalid']);
$open = fn () => Lock::for('key', 'pgsql:dbname=shop');
Expect::throws(ValueError::class, fn () => $withVariable->run($open), 'PGHOST');
$socket = (PHP_OS_FAMILY === 'Linux' ? '/var/run/postgresql' : '/tmp') . '/.s.PGSQL.5432';
$servers = [
    'postgresql:///shop' => "postgres://$socket/shop",
    'pgsql:dbname=shop' => "postgres://$socket/shop",
    'postgres:///run/pg' => 'postgres:///run/pg/.s.PGSQL.5432/postgres',
    'postgres:///sockets?dbname=shop' => 'postgres:///sockets/.s.PGSQL.5432/shop',
    'redis://a.invalid?class=\RedisCluster' => 'redis+cluster://a.invalid:6379',
];
foreach ($servers as $url => $server) {
    Expect::same($server, Lock::for('key', $url)->__debugInfo()['server']);
}
echo "done\n";
?>
--EXPECT--
done
