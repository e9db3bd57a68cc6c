--TEST--
The REDIS_URL of a Symfony or Laravel project works as it is
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{CertificateAuthority, Expect, TlsServer};

require __DIR__ . '/../support/bootstrap.php';

$ca = new CertificateAuthority();
$tls = new TlsServer('rediss', $ca->issue());
$redis = $tls->server;
$holder = new RedisLock('key', "{$redis->url()}/3");
$holder->lock();
$redis->call('ACL', 'SETUSER', 'app', 'on', '>s3cret', '~*', '&*', '+@all');
$redis->call('ACL', 'SETUSER', 'raw', 'on', ">\xff\xfe", '~*', '&*', '+@all');
$redis->call('CONFIG', 'SET', 'requirepass', 's3cret');
[$at, $tlsAt, $socket] = [$redis->address(), "127.0.0.1:$tls->port", $redis->socket()];

$spellings = [
    'password alone' => "redis://s3cret@$at/3",
    'empty user' => "redis://:s3cret@$at/3",
    'default user' => "redis://default:s3cret@$at/3",
    'ACL user' => "redis://app:s3cret@$at/3",
    'Valkey' => "valkey://:s3cret@$at/3",
    'Symfony options' => "redis://$at?auth=s3cret&dbindex=3&timeout=30&read_timeout=30",
    'Symfony tuning' => "redis://s3cret@$at/3?lazy=true&persistent=1&retry_interval=2&tcp_keepalive=60",
    'Symfony socket' => "redis://s3cret@$socket?dbindex=3",
    'Symfony socket and database' => "redis://s3cret@$socket/3",
    'Symfony TLS' => "rediss://s3cret@$tlsAt/3?ssl[cafile]=$ca->file",
    'Symfony TLS, unverified' => "rediss://:s3cret@$tlsAt/3?ssl[verify_peer]=0&ssl[verify_peer_name]=0",
    'Laravel' => "tcp://$at?database=3&password=s3cret",
    'Laravel user' => "tcp://app:s3cret@$at?database=3",
    'Laravel TLS' => "tls://app:s3cret@$tlsAt?database=3&tls_ca=$ca->file",
    'Symfony auth list' => "redis://$at/3?auth[]=app&auth[]=s3cret",
    'Symfony auth, numbered' => "redis://$at/3?" . http_build_query(['auth' => [1 => 's3cret', 0 => 'app']]),
    'Symfony no limit' => "redis://s3cret@$at/3?timeout=0&read_timeout=0",
    'Symfony host list' => "redis:s3cret@?dbindex=3&host[$at]=alias%3Dmaster",
    'Symfony listed socket' => "redis:?host[$socket:]&dbindex=3&auth=s3cret",
    'phpredis auth' => "tcp://$at?auth[user]=app&auth[pass]=s3cret&database=3&weight=1&read_timeout=-1",
    'phpredis stream' => "tls://$tlsAt?auth[]=s3cret&database=3&stream[cafile]=$ca->file",
    'binary password' => "redis://$at/3?user=raw&password=%FF%FE",
    'Laravel tuning' => "redis://:s3cret@$at/3?max_retries=3&backoff_algorithm=decorrelated_jitter&name=app&prefix=",
    'Laravel scheme' => "redis://:s3cret@$tlsAt/3?scheme=tls&context[stream][cafile]=$ca->file",
    'Predis tuning' => "tcp://$at?database=3&password=s3cret&read_write_timeout=-1&protocol=3&tcp_nodelay=1&alias=a",
    'Predis overrides' => "tcp://a.invalid:1?host=127.0.0.1&port=$redis->port&database=3&password=s3cret",
    'Predis socket' => "unix:$socket?database=3&password=s3cret",
];
foreach ($spellings as $name => $url) {
    try {
        Expect::same($holder->token(), (new RedisLock('key', $url))->holder()?->token, $name);
    } catch (ValueError | BackendException $error) {
        echo "$name: {$error->getMessage()}\n";
    }
}
Expect::true($holder->unlock());
echo "done\n";
?>
--EXPECT--
done
