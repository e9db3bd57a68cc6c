--TEST--
A relative file in a URL is found from PHP's working directory when the lock is made
--FILE--
<?php

use DistLock\{BackendException, Lock};
use DistLock\Harness\{CertificateAuthority, Expect, TempDir, TlsServer};

require __DIR__ . '/../support/bootstrap.php';

$ca = new CertificateAuthority();
$server = new TlsServer('rediss', $ca->issue(), $ca, ['user shop on >secret ~* &* +@all']);
[$here, $elsewhere] = [realpath(TempDir::create()), realpath(TempDir::create())];
array_map(copy(...), [$ca->file, ...$ca->issue('client')], ["$here/ca.pem", "$here/cert.pem", "$here/key.pem"]);
file_put_contents("$here/password", 'secret');
$files = ['tls_ca' => 'ca.pem', 'tls_cert' => 'cert.pem', 'tls_key' => 'key.pem', 'password_file' => 'password'];
$absolute = array_map(fn ($file) => "$here/$file", $files);

foreach ($files as $option => $file) {
    $url = $server->url([$option => $file] + $absolute, 'shop:@127.0.0.1');
    chdir($elsewhere);
    $before = Lock::for('key', $url);
    chdir($here);
    $lock = Lock::for('key', $url);
    Expect::throws(BackendException::class, $before->tryLock(...), "$elsewhere/$file", $option);
    chdir($elsewhere);
    Expect::true($lock->tryLock() && $lock->unlock(), $option);
}
echo "done\n";
?>
--EXPECT--
done
