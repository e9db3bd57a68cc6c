--TEST--
Sharing OpenSSL with PHP: no error of ours reaches it, and fork and exit are safe beside renewals
--ENV--
NEEDS=pcntl ffi
--FILE--
<?php

use DistLock\{BackendException, Lock};
use DistLock\Harness\{CertificateAuthority, Expect, Php, TlsServer};

require __DIR__ . '/../support/bootstrap.php';

$ca = new CertificateAuthority();
$server = new TlsServer('rediss', $ca->issue());
$url = $server->url(['tls_ca' => $ca->file]);

$errorsOfPhp = function (): array {
    @openssl_x509_read('no certificate');
    for ($errors = []; $error = openssl_error_string();) {
        $errors[] = $error;
    }
    return $errors;
};
$errorsOfPhp();
$own = $errorsOfPhp();
foreach ([['tls_ca' => (new CertificateAuthority())->file], ['tls_verify' => 0, 'tls_cert' => $ca->file]] as $options) {
    $errorsOfPhp();
    Expect::throws(BackendException::class, Lock::for('key', $server->url($options))->tryLock(...), 'TLS');
    Expect::same($own, $errorsOfPhp());
}

// Leases this short keep the renewal thread in OpenSSL. Whether they last does not matter here.
$script = static function () use ($url) {
    error_reporting(E_ERROR);
    $hold = function () use ($url): array {
        $locks = array_map(fn () => Lock::for(uniqid(more_entropy: true), $url, ttl: 0.01, renew: true), range(1, 20));
        foreach ($locks as $lock) {
            try {
                $isTaken = $lock->tryLock();
            } catch (BackendException) {
            }
        }
        return $locks;
    };
    $locks = $hold();
    foreach (range(1, 5) as $round) {
        // The C library's exit() runs OpenSSL's clean-up with the holds still being renewed.
        $child = pcntl_fork() ?: [$hold(), FFI::cdef('void exit(int);')->exit(0)];
        pcntl_waitpid($child, $status);
        echo $status;
    }
};
Expect::same([0, '00000'], Php::run($script));
echo "done\n";
?>
--EXPECT--
done
