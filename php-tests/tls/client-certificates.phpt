--TEST--
A Redis or Memcached that asks for a client certificate gets the one in the URL
--FILE--
<?php

use DistLock\{BackendException, Lock};
use DistLock\Harness\{CertificateAuthority, Expect, TempDir, TlsServer};

require __DIR__ . '/../support/bootstrap.php';

$ca = new CertificateAuthority();
[$cert, $key] = $ca->issue('client');
[$strangeCert, $strangeKey] = (new CertificateAuthority())->issue('client');
$both = TempDir::create() . '/client one.pem';
file_put_contents($both, file_get_contents($cert) . file_get_contents($key));

foreach (TlsServer::SCHEMES as $scheme) {
    $server = new TlsServer($scheme, $ca->issue(), $ca);
    $lock = fn (array $options) => Lock::for('key', $server->url($options + ['tls_ca' => $ca->file]));

    $holder = $lock(['tls_cert' => $cert, 'tls_key' => $key]);
    Expect::true($holder->tryLock());
    Expect::same($holder->token(), $lock(['tls_cert' => $both])->holder()->token);
    foreach ([[], ['tls_cert' => $strangeCert, 'tls_key' => $strangeKey]] as $refused) {
        Expect::throws(BackendException::class, $lock($refused)->tryLock(...), ":$server->port", $scheme);
    }
    Expect::throws(BackendException::class, $lock(['tls_cert' => $cert])->tryLock(...), $cert, 'no key');
    $mismatched = $lock(['tls_cert' => $cert, 'tls_key' => $strangeKey]);
    Expect::throws(BackendException::class, $mismatched->tryLock(...), $cert);
    Expect::throws(ValueError::class, fn () => $lock(['tls_key' => $key]), 'tls_cert');
    Expect::true($holder->unlock());
}
echo "done\n";
?>
--EXPECT--
done
