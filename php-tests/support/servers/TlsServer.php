<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** A Redis or a Memcached that speaks TLS. */
final class TlsServer
{
    public const SCHEMES = ['rediss', 'memcaches'];

    public readonly int $port;

    public readonly RedisServer|MemcachedServer $server;

    /**
     * @param array{string, string} $identity certificate and key
     * @param ?CertificateAuthority $clients if given, a client must show a certificate from it
     * @param list<string> $config more lines of redis.conf
     */
    public function __construct(
        private readonly string $scheme,
        array $identity,
        ?CertificateAuthority $clients = null,
        array $config = [],
    ) {
        [$cert, $key] = $identity;
        if ($scheme === 'memcaches') {
            $verification = $clients ? ",ssl_verify_mode=2,ssl_ca_cert=$clients->file" : '';
            $this->server = new MemcachedServer(['-Z', '-o', "ssl_chain_cert=$cert,ssl_key=$key$verification"]);
            $this->port = $this->server->port;
            return;
        }
        $this->port = Port::reserve();
        $this->server = new RedisServer([
            ...["tls-port $this->port", "tls-cert-file $cert", "tls-key-file $key", ...$config],
            $clients ? "tls-ca-cert-file $clients->file" : 'tls-auth-clients no',
        ]);
    }

    /** @param array<string, string|int> $options */
    public function url(array $options = [], string $host = '127.0.0.1'): string
    {
        $query = http_build_query($options, encoding_type: PHP_QUERY_RFC3986);
        return rtrim("$this->scheme://$host:$this->port?$query", '?');
    }
}
