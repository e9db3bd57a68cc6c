--TEST--
The Memcached DSN of a Symfony project works as it is
--FILE--
<?php

use DistLock\Lock;
use DistLock\Harness\{Expect, MemcachedServer};

require __DIR__ . '/../support/bootstrap.php';

$server = new MemcachedServer();
$at = $server->address();
$holder = new MemcacheLock('key', $at);
$holder->lock();
$spellings = [
    "memcached://$at?weight=33&lazy=1&persistent_id=app",
    "memcached://$at/25",
    "memcached:?host[$at]=3",
    "memcached://$at?binary_protocol=1&libketama_compatible=true&serializer=igbinary&TCP_NODELAY=1",
    "memcached://$at?recv_timeout=30000000&send_timeout=0&poll_timeout=-1&retry_timeout=1",
];
foreach ($spellings as $url) {
    Expect::same($holder->token(), Lock::for('key', $url)->holder()?->token, $url);
}
Expect::same('memcache:///run/m.sock', Lock::for('key', 'memcached:///run/m.sock/25')->__debugInfo()['server']);
Expect::true($holder->unlock());
echo "done\n";
?>
--EXPECT--
done
