--TEST--
etcds:// checks the server, and shows a client certificate
--FILE--
<?php

use DistLock\{BackendException, Lock};
use DistLock\Harness\{CertificateAuthority, Clock, EtcdCluster, Expect, Peer};

require __DIR__ . '/../support/bootstrap.php';

$authority = new CertificateAuthority();
[[$cert, $key], [$clientCert, $clientKey]] = [$authority->issue(), $authority->issue('client')];
$flags = ['--cert-file', $cert, '--key-file', $key, '--client-cert-auth', '--trusted-ca-file', $authority->file];
$address = '127.0.0.1:' . (new EtcdCluster(1, $flags, 0.5))->port;
$identity = "tls_cert=$clientCert&tls_key=$clientKey";

$refused = [
    "etcd://$address" => $address,
    "etcds://$address?$identity" => 'certificate',
    "etcds://$address?tls_ca=$authority->file" => $address,
];
foreach ($refused as $url => $cause) {
    Expect::throws(BackendException::class, Lock::for('key', $url)->tryLock(...), $cause, $url);
}

$url = "etcds://$address?tls_ca=$authority->file&$identity";
[$lock, $waiter] = [Lock::for('key', $url), new Peer()];
Expect::true($lock->lock());
$waiter->begin(fn () => Lock::for('key', $url)->synchronized('is_object'));
Clock::until(fn () => $lock->holder()->waiters === 1, 'the waiter');
Expect::true($lock->unlock() && $waiter->result());
echo "done\n";
?>
--EXPECT--
done
