--TEST--
A Cluster or a Sentinel that announces IP addresses is verified against the name in the URL
--ENV--
NEEDS=redis7
--FILE--
<?php

use DistLock\{BackendException, Lock};
use DistLock\Harness\{CertificateAuthority, Clock, Expect, Port, SentinelServer, TlsServer};

require __DIR__ . '/../support/bootstrap.php';

$ca = new CertificateAuthority();
[$cert, $key] = $identity = $ca->issue(altNames: 'DNS:localhost');
$clustered = ['cluster-enabled yes', 'cluster-announce-ip 127.0.0.1', 'tls-cluster yes', "tls-ca-cert-file $ca->file"];
$member = new TlsServer('rediss', $identity, config: [...$clustered, 'cluster-port ' . Port::reserve()]);
$member->server->call('CLUSTER', 'ADDSLOTS', ...range(0, 16383));
$masters = [
    'good' => new TlsServer('rediss', $identity),
    'misnamed' => new TlsServer('rediss', $ca->issue(altNames: 'DNS:other.invalid')),
];
$port = Port::reserve();
new SentinelServer([
    ...["tls-port $port", "tls-cert-file $cert", "tls-key-file $key", "tls-ca-cert-file $ca->file"],
    ...['tls-auth-clients no', 'tls-replication yes'],
    "sentinel monitor good 127.0.0.1 {$masters['good']->port} 1",
    "sentinel monitor misnamed 127.0.0.1 {$masters['misnamed']->port} 1",
]);
Clock::until(fn () => str_contains($member->server->call('CLUSTER', 'INFO'), 'state:ok'), 'the Cluster');

$lock = fn (string $url) => Lock::for('key', "$url?replicas=0&tls_ca=$ca->file");
foreach (["rediss+cluster://localhost:$member->port", "rediss+sentinel://localhost:$port/good"] as $url) {
    Expect::true($lock($url)->synchronized('is_object'), $url);
}
foreach (["rediss+cluster://127.0.0.1:$member->port", "rediss+sentinel://localhost:$port/misnamed"] as $url) {
    Expect::throws(BackendException::class, $lock($url)->tryLock(...), 'not valid for name', $url);
}
echo "done\n";
?>
--EXPECT--
done
