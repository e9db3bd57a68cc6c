<?php

declare(strict_types=1);

namespace DistLock\Laravel;

use Illuminate\Cache\RedisStore;
use Illuminate\Support\ConfigurationUrlParser;

/**
 * Where Laravel's own Redis store keeps its locks. Ours go to the same keys, so each excludes the other.
 *
 * @internal
 */
final class RedisSettings
{
    private const TLS_OPTIONS = [
        'cafile' => 'tls_ca',
        'local_cert' => 'tls_cert',
        'local_pk' => 'tls_key',
        'verify_peer' => 'tls_verify',
        'verify_peer_name' => 'ssl[verify_peer_name]',
    ];

    private readonly string $name;

    private readonly bool $isCluster;

    /** @var non-empty-list<array<string, mixed>> */
    private readonly array $nodes;

    /** @var array<string, mixed> */
    private readonly array $options;

    private readonly bool $isPredis;

    /**
     * @param array<string, mixed> $redis database.redis
     * @param array<string, mixed> $settings the store's entry in cache.stores
     */
    public function __construct(
        #[\SensitiveParameter] array $redis,
        array $settings,
        private readonly RedisStore $store,
    ) {
        $this->name = $settings['lock_connection'] ?? $settings['connection'] ?? 'default';
        $this->isCluster = !isset($redis[$this->name]);
        $this->isPredis = ($redis['client'] ?? null) === 'predis';
        $connection = $redis[$this->name] ?? $redis['clusters'][$this->name]
            ?? throw new \InvalidArgumentException("Redis connection [$this->name] is not configured.");
        $this->options = ($connection['options'] ?? [])
            + ($this->isCluster ? $redis['clusters']['options'] ?? [] : [])
            + ($redis['options'] ?? []);
        $nodes = $this->isCluster ? array_values(array_diff_key($connection, ['options' => 0])) : [$connection];
        $this->nodes = array_map((new ConfigurationUrlParser())->parseConfiguration(...), $nodes);
    }

    public function prefix(): string
    {
        if (!isset($this->nodes[0]['prefix'])) {
            return (string) ($this->options['prefix'] ?? '');
        }
        // Whether a connection's own prefix counts differs between versions of Laravel. Its client knows.
        $client = $this->store->lockConnection()->client();
        return $this->isPredis ? $client->getOptions()->prefix?->getPrefix() ?? '' : $client->_prefix('');
    }

    public function url(): string
    {
        $first = array_filter($this->nodes[0], fn (mixed $value): bool => $value !== null && $value !== '');
        $node = ($this->isCluster ? $this->options + $first : $first + $this->options)
            + ($this->options['parameters'] ?? []);
        $isSharded = $this->isCluster && $this->isPredis && ($this->options['cluster'] ?? null) !== 'redis';
        if ($isSharded || isset($this->options['replication']) || !(isset($node['host']) || isset($node['path']))) {
            throw new \InvalidArgumentException(
                "Redis connection [$this->name] names no one server or cluster; give the distlock store a \"url\".",
            );
        }
        [$user, $password] = is_array($node['password'] ?? null)
            ? array_slice(['', ...array_values($node['password'])], -2)
            : [$node['username'] ?? '', $node['password'] ?? ''];
        $credentials = "$password" === '' ? '' : rawurlencode("$user") . ':' . rawurlencode("$password") . '@';
        $isTls = array_intersect(['tls', 'ssl', 'rediss'], [
            $node['scheme'] ?? $node['driver'] ?? '',
            strstr($node['host'] ?? '', '://', true),
        ]) !== [];
        $tls = $node['context']['stream'] ?? $node['context']['ssl'] ?? $node['context'] ?? $node['ssl'] ?? [];
        $query = $this->isCluster ? [] : ['db' => (int) ($node['database'] ?? 0)];
        $isTls = $isTls || ($this->isCluster && $tls !== []);
        foreach ($isTls ? array_intersect_key($tls, self::TLS_OPTIONS) : [] as $option => $value) {
            $query[self::TLS_OPTIONS[$option]] = $value;
        }
        return ($isTls ? 'rediss' : 'redis') . ($this->isCluster ? '+cluster' : '') . "://$credentials"
            . implode(',', array_map(self::address(...), $this->nodes))
            . rtrim('?' . http_build_query($query, '', '&', PHP_QUERY_RFC3986), '?');
    }

    /** @param array<string, mixed> $node */
    private static function address(#[\SensitiveParameter] array $node): string
    {
        $host = preg_replace('~^\w+://~', '', $node['path'] ?? $node['host']);
        if (str_starts_with($host, '/')) {
            return str_replace('%2F', '/', rawurlencode($host));
        }
        $isBareIpv6 = filter_var($host, FILTER_VALIDATE_IP, FILTER_FLAG_IPV6) !== false;
        return ($isBareIpv6 ? "[$host]" : $host) . ':' . (($node['port'] ?? null) ?: 6379);
    }
}
