<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** A private CA that lasts for one test. Every file is PEM. */
final class CertificateAuthority
{
    /** The CA's own certificate. */
    public readonly string $file;

    private readonly string $dir;

    private readonly \OpenSSLAsymmetricKey $key;

    private int $serial = 0;

    public function __construct()
    {
        $this->dir = TempDir::create();
        $this->file = "$this->dir/ca.crt";
        $extensions = "basicConstraints = critical, CA:TRUE\nkeyUsage = keyCertSign";
        $this->key = $this->certify('CA ' . bin2hex(random_bytes(4)), $extensions, $this->file, null);
    }

    /**
     * Good for a server and for a client. Only the key file's owner may read it, as servers demand.
     *
     * @param string $altNames in OpenSSL's syntax
     * @return array{string, string} the files of the certificate and of its key
     */
    public function issue(string $commonName = 'server', string $altNames = 'IP:127.0.0.1, DNS:localhost'): array
    {
        $path = "$this->dir/$this->serial";
        $extensions = "extendedKeyUsage = serverAuth, clientAuth\nsubjectAltName = $altNames";
        return $this->saveKey($this->certify($commonName, $extensions, "$path.crt", $this->key), $path);
    }

    /**
     * As `openssl req -x509` makes it.
     *
     * @return array{string, string} the files of the certificate and of its key
     */
    public function issueSelfSigned(): array
    {
        $path = "$this->dir/$this->serial";
        $extensions = "basicConstraints = critical, CA:TRUE\nsubjectAltName = IP:127.0.0.1";
        return $this->saveKey($this->certify('server', $extensions, "$path.crt", null), $path);
    }

    /**
     * X.509 version 1, as `openssl x509 -req` long made it. PHP cannot, so the version field is cut out.
     *
     * @return array{string, string} the files of the certificate and of its key
     */
    public function issueVersion1(string $commonName): array
    {
        $path = "$this->dir/$this->serial";
        $key = $this->certify($commonName, '', "$path.crt", $this->key);
        $der = base64_decode(preg_replace('/-----.*-----/', '', file_get_contents("$path.crt")));
        $contents = function (string $sequence): string {
            $size = ord($sequence[1]) - 0x80;
            return substr($sequence, 2 + $size, (int) hexdec(bin2hex(substr($sequence, 2, $size))));
        };
        $sequence = fn (string $body) => "\x30" . (strlen($body) < 256 ? "\x81" : "\x82")
            . ltrim(pack('n', strlen($body)), "\0") . $body;
        $signed = $sequence(substr($contents($contents($der)), strlen("\xa0\x03\x02\x01\x02")));
        openssl_sign($signed, $signature, $this->key, 'sha256');
        $ecdsaWithSha256 = hex2bin('300a06082a8648ce3d040302');
        $der = $sequence($signed . $ecdsaWithSha256 . "\x03" . chr(strlen($signature) + 1) . "\0$signature");
        $pem = chunk_split(base64_encode($der), 64, "\n");
        file_put_contents("$path.crt", "-----BEGIN CERTIFICATE-----\n$pem-----END CERTIFICATE-----\n");
        return $this->saveKey($key, $path);
    }

    /** @return array{string, string} */
    private function saveKey(\OpenSSLAsymmetricKey $key, string $path): array
    {
        openssl_pkey_export_to_file($key, "$path.key", null, ['config' => "$this->dir/openssl.cnf"]);
        chmod("$path.key", 0600);
        return ["$path.crt", "$path.key"];
    }

    /** With no $signer the certificate signs itself. Returns its key. */
    private function certify(
        string $commonName,
        string $extensions,
        string $file,
        ?\OpenSSLAsymmetricKey $signer,
    ): \OpenSSLAsymmetricKey {
        $options = ['config' => "$this->dir/openssl.cnf", 'digest_alg' => 'sha256', 'x509_extensions' => 'extensions'];
        file_put_contents(
            $options['config'],
            "[req]\ndefault_bits = 2048\ndistinguished_name = name\n[name]\n[extensions]\n$extensions\n",
        );
        $key = openssl_pkey_new(['private_key_type' => OPENSSL_KEYTYPE_EC, 'curve_name' => 'prime256v1'] + $options);
        $request = openssl_csr_new(['commonName' => $commonName], $key, $options);
        $issuer = $signer ? "file://$this->file" : null;
        $certificate = openssl_csr_sign($request, $issuer, $signer ?? $key, 2, $options, ++$this->serial);
        openssl_x509_export_to_file($certificate, $file);
        return $key;
    }
}
