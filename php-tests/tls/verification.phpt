--TEST--
Redis and Memcached over TLS: the issuer and the name are verified unless the URL says not to
--FILE--
<?php

use DistLock\{BackendException, Lock};
use DistLock\Harness\{CertificateAuthority, Expect, Peer, TlsServer};

require __DIR__ . '/../support/bootstrap.php';

$ca = new CertificateAuthority();
$stranger = new CertificateAuthority();
$works = function (string $url) {
    $lock = Lock::for('key', $url);
    Expect::true($lock->tryLock(), $url);
    Expect::busy(Lock::for('key', $url), $url);
    Expect::true($lock->unlock(), $url);
};
$fails = fn (string $url, string $cause) =>
    Expect::throws(BackendException::class, Lock::for('key', $url)->lock(...), $cause, $url);

foreach (TlsServer::SCHEMES as $scheme) {
    $good = new TlsServer($scheme, $ca->issue());
    $works($good->url(['tls_ca' => $ca->file]));
    $works($good->url(['tls_ca' => $ca->file], 'localhost'));
    $works($good->url(['tls_verify' => 0]));
    $fails($good->url(), 'certificate');
    $fails($good->url(['tls_ca' => $stranger->file]), 'certificate');
    $fails($good->url(['tls_ca' => "$ca->file.missing"]), "$ca->file.missing");
    $fails($good->url(['tls_ca' => $ca->issue()[1]]), 'no PEM certificate');

    $url = $good->url();
    $trusting = new Peer(environment: ['SSL_CERT_FILE' => $ca->file]);
    Expect::true($trusting->run(fn () => Lock::for('key', $url)->synchronized('is_object')), "the system's roots");

    $misnamed = new TlsServer($scheme, $ca->issue('127.0.0.1', 'DNS:other.invalid'));
    $fails($misnamed->url(['tls_ca' => $ca->file]), 'not valid for name');
    $works($misnamed->url(['tls_ca' => $ca->file, 'ssl[verify_peer_name]' => 0]));
    $fails($misnamed->url(['tls_ca' => $stranger->file, 'ssl[verify_peer_name]' => 0]), 'certificate');
}
echo "done\n";
?>
--EXPECT--
done
