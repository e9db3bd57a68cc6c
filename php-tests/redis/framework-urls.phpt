--TEST--
The REDIS_URL of a Symfony or Laravel project works as it is
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Testing\{CertificateAuthority, Expect, TlsServer};

require __DIR__ . '/../support/bootstrap.php';

$ca = new CertificateAuthority();
$tls = new TlsServer('rediss', $ca->issue());
$redis = $tls->server;
$holder = new RedisLock('key', "{$redis->url()}/3");
$holder->lock();
$redis->call('ACL', 'SETUSER', 'app', 'on', '>s3cret', '~*', '&*', '+@all');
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
