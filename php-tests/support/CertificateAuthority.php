<?php

declare(strict_types=1);

namespace DistLock\Testing;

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
        $key = $this->certify($commonName, $extensions, "$path.crt", $this->key);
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
