--TEST--
TLS to a plain port, or the reverse, is an error and never a plain-text lock
--FILE--
<?php

use DistLock\{BackendException, Lock};
use DistLock\Harness\{CertificateAuthority, Clock, Expect, MemcachedServer, RedisServer, TlsServer};

require __DIR__ . '/../support/bootstrap.php';

$identity = (new CertificateAuthority())->issue();
$timeout = 'timeout=' . Clock::scaled(0.5);
[$redis, $memcached] = [new RedisServer(), new MemcachedServer()];
$urls = [
    "rediss://{$redis->address()}?tls_verify=0&$timeout",
    "memcaches://{$memcached->address()}?tls_verify=0&$timeout",
    'redis://127.0.0.1:' . (new TlsServer('rediss', $identity))->port . "?$timeout",
    'memcache://127.0.0.1:' . (new TlsServer('memcaches', $identity))->port . "?$timeout",
];
foreach ($urls as $url) {
    Expect::throws(BackendException::class, Lock::for('key', $url)->tryLock(...), ':' . parse_url($url, PHP_URL_PORT));
}
Expect::same([null, null], [$redis->get('lock:key'), $memcached->get('lock:key')]);
echo "done\n";
?>
--EXPECT--
done
