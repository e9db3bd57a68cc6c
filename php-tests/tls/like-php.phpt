--TEST--
A certificate is accepted exactly where PHP's own streams accept it under the same ssl options
--FILE--
<?php

use DistLock\{BackendException, Lock};
use DistLock\Harness\{CertificateAuthority, Expect, Peer, TempDir, TlsServer};

require __DIR__ . '/../support/bootstrap.php';

$ca = new CertificateAuthority();
$hashed = TempDir::create();
copy($ca->file, "$hashed/" . openssl_x509_parse("file://$ca->file")['hash'] . '.0');
[$usual, $selfSigned, $old] = [$ca->issue(), $ca->issueSelfSigned(), $ca->issueVersion1('127.0.0.1')];
Expect::same(0, openssl_x509_parse("file://$old[0]")['version']);
$digest = fn (string $algorithm) => openssl_x509_fingerprint("file://$usual[0]", $algorithm);
$trusting = ['cafile' => $ca->file];
$careless = ['verify_peer' => false, 'verify_peer_name' => false];
[$clientCert, $clientKey] = $ca->issue('client');
openssl_pkey_export_to_file("file://$clientKey", $lockedKey = "$hashed/locked.key", 'open sesame');
$client = $trusting + ['local_cert' => $clientCert, 'local_pk' => $lockedKey];

$servers = [
    'version 1' => [new TlsServer('rediss', $old), [[true, $careless], [true, $trusting], [false, []]]],
    'self-signed' => [new TlsServer('rediss', $selfSigned), [
        [true, ['cafile' => $selfSigned[0]]],
        [true, ['allow_self_signed' => true]],
        [false, ['allow_self_signed' => true, 'peer_name' => 'other.invalid']],
        [false, $trusting],
    ]],
    'named' => [new TlsServer('rediss', $ca->issue('server', 'DNS:*.cache.invalid')), [
        [false, $trusting],
        [true, $trusting + ['peer_name' => 'a.cache.invalid', 'SNI_enabled' => false]],
        [false, $trusting + ['peer_name' => 'a.b.cache.invalid']],
    ]],
    'usual' => [new TlsServer('rediss', $usual, config: ['tls-protocols TLSv1.2']), [
        [true, ['capath' => $hashed, 'verify_depth' => 3, 'capture_peer_cert' => true, 'disable_compression' => true]],
        [false, ['allow_self_signed' => true]],
        [true, $careless + ['peer_fingerprint' => $digest('sha1')]],
        [true, $careless + ['peer_fingerprint' => ['sha256' => $digest('sha256')]]],
        [false, $careless + ['peer_fingerprint' => ['sha256' => str_repeat('0', 64)]]],
        [true, $trusting + ['ciphers' => 'ECDHE-ECDSA-AES128-GCM-SHA256', 'security_level' => 2]],
        [false, $trusting + ['ciphers' => 'ECDHE-RSA-AES128-GCM-SHA256']],
        [false, $trusting + ['security_level' => 5]],
        [true, $trusting + ['crypto_method' => STREAM_CRYPTO_METHOD_TLSv1_2_CLIENT]],
        [false, $trusting + ['crypto_method' => STREAM_CRYPTO_METHOD_TLSv1_3_CLIENT]],
        [false, $trusting + ['min_proto_version' => STREAM_CRYPTO_PROTO_TLSv1_3]],
    ]],
    'demanding' => [new TlsServer('rediss', $usual, $ca), [
        [true, $client + ['passphrase' => 'open sesame']],
        [false, $client + ['passphrase' => 'wrong']],
    ]],
];
foreach ($servers as $name => [$server, $cases]) {
    foreach ($cases as [$isGood, $options]) {
        $what = "$name " . json_encode($options);
        $context = stream_context_create(['ssl' => $options]);
        $stream = @stream_socket_client("tls://127.0.0.1:$server->port", context: $context);
        Expect::same($isGood, $stream !== false, "PHP, $what");
        $lock = Lock::for('key', $server->url(['ssl' => $options]));
        $isGood
            ? Expect::true($lock->tryLock() && $lock->unlock(), $what)
            : Expect::throws(BackendException::class, $lock->tryLock(...), 'TLS', $what);
    }
}

$url = $servers['usual'][0]->url();
foreach (['openssl.cafile' => $ca->file, 'openssl.capath' => $hashed] as $setting => $path) {
    $peer = new Peer([$setting => $path]);
    Expect::true($peer->run(fn () => Lock::for('key', $url)->synchronized('is_object')), $setting);
}
echo "done\n";
?>
--EXPECT--
done
