--TEST--
Sentinel, Cluster and RedLock work over TLS
--ENV--
NEEDS=redis7
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\Harness\{Backend, CertificateAuthority, Clock, Expect, Port, RedisQueue, SentinelServer, TlsServer};

require __DIR__ . '/../support/bootstrap.php';

$ca = new CertificateAuthority();
[$cert, $key] = $identity = $ca->issue();
$query = http_build_query(['tls_ca' => $ca->file, 'tls_cert' => $cert, 'tls_key' => $key]);

$clustered = ['cluster-enabled yes', 'tls-cluster yes', 'cluster-port ' . Port::reserve()];
$member = new TlsServer('rediss', $identity, $ca, $clustered);
$member->server->call('CLUSTER', 'ADDSLOTSRANGE', 0, 16383);
$nodes = array_map(fn () => new TlsServer('rediss', $identity, $ca), range(1, 3));
$sentinelPort = Port::reserve();
new SentinelServer([
    ...["tls-port $sentinelPort", "tls-cert-file $cert", "tls-key-file $key", "tls-ca-cert-file $ca->file"],
    ...['tls-replication yes', "sentinel monitor locks 127.0.0.1 {$nodes[0]->port} 1"],
]);
Clock::until(fn () => str_contains($member->server->call('CLUSTER', 'INFO'), 'state:ok'), 'the Cluster');

$cases = [
    ['cluster', ["rediss+cluster://127.0.0.1:$member->port?$query"], $member],
    ['sentinel', ["rediss+sentinel://127.0.0.1:$sentinelPort/locks?replicas=0&$query"], $nodes[0]],
    ['redlock', array_map(fn (TlsServer $node) => "{$node->url()}?$query", $nodes), $nodes[0]],
];
foreach ($cases as [$name, $urls, $keeper]) {
    $backend = new Backend($name, $urls, []);
    $lock = $backend->lock($name);
    $lock->lock();
    $waiter = (new RedisQueue($keeper->server, $name))->join($backend->remoteLock($name));
    Expect::true($lock->unlock(), $name);
    Expect::true($waiter->result(), $name);
}
echo "done\n";
?>
--EXPECT--
done
