<?php

declare(strict_types=1);

namespace DistLock\Laravel;

/**
 * Writes a Redis client's settings as a URL. A setting that it cannot take is a DomainException.
 *
 * @internal
 */
final class RedisUrl
{
    private const PLAIN_SCHEMES = ['', 'tcp', 'redis', 'unix'];

    private const TLS_SCHEMES = ['tls', 'ssl', 'rediss', 'tlsv1.2', 'tlsv1.3'];

    /**
     * @param list<array<mixed>> $nodes each with host, and perhaps scheme and port
     * @param array{mixed, mixed} $credentials user and password
     * @param array<string, mixed> $ssl PHP's context options, used only with TLS
     * @param bool $isTlsByDefault for a host with no scheme
     */
    public static function build(
        #[\SensitiveParameter] array $nodes,
        bool $isCluster,
        #[\SensitiveParameter] array $credentials,
        mixed $database,
        mixed $connectTimeout,
        mixed $readTimeout,
        #[\SensitiveParameter] array $ssl,
        bool $isTlsByDefault = false,
    ): string {
        $addresses = array_map(self::address(...), $nodes ?: [[]]);
        $schemes = array_map(self::scheme(...), $nodes);
        $isTls = array_intersect($schemes, self::TLS_SCHEMES) !== []
            || ($isTlsByDefault && ($isCluster || ($schemes[0] === '' && $addresses[0][0] !== '/')));
        if (in_array('tlsv1.3', $schemes, true)) {
            $ssl += ['crypto_method' => STREAM_CRYPTO_METHOD_TLSv1_3_CLIENT];
        }
        [$user, $password] = array_map(fn (mixed $text): string => rawurlencode((string) $text), $credentials);
        // To the clients, a timeout of 0 or less means none. A lock then keeps its own.
        $query = http_build_query([
            'db' => $isCluster ? null : (int) $database,
            'connect_timeout' => (float) $connectTimeout > 0 ? (float) $connectTimeout : null,
            'timeout' => (float) $readTimeout > 0 ? (float) $readTimeout : null,
            'ssl' => $isTls ? array_filter($ssl, fn (mixed $value): bool => $value !== '') : null,
        ], '', '&', PHP_QUERY_RFC3986);
        return ($isTls ? 'rediss' : 'redis') . ($isCluster ? '+cluster' : '') . '://'
            . ($password === '' ? '' : "$user:$password@") . implode(',', $addresses) . rtrim("?$query", '?');
    }

    /** @param array<mixed> $node */
    private static function scheme(#[\SensitiveParameter] array $node): string
    {
        $scheme = strtolower(strstr($node['host'], '://', true) ?: $node['scheme'] ?? '');
        return in_array($scheme, [...self::PLAIN_SCHEMES, ...self::TLS_SCHEMES], true)
            ? $scheme
            : throw new \DomainException('has the "scheme" [' . rawurlencode($scheme) . '], which is not supported');
    }

    /** @param array<mixed> $node */
    private static function address(#[\SensitiveParameter] array $node): string
    {
        $host = preg_replace('~^[\w.]+://~', '', (string) ($node['host'] ?? ''));
        if (str_starts_with($host, '/')) {
            return str_replace('%2F', '/', rawurlencode($host));
        }
        if (!preg_match('~^[^\s,/?#@]+$~D', $host)) {
            throw new \DomainException('names no one server or cluster in its "host"');
        }
        $isBareIpv6 = filter_var($host, FILTER_VALIDATE_IP, FILTER_FLAG_IPV6) !== false;
        return ($isBareIpv6 ? "[$host]" : $host) . ':' . rawurlencode((string) (($node['port'] ?? null) ?: 6379));
    }
}
