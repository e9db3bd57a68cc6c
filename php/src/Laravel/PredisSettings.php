<?php

declare(strict_types=1);

namespace DistLock\Laravel;

/**
 * A connection's settings as Laravel's connector and Predis read them.
 *
 * @internal
 */
final class PredisSettings
{
    /**
     * @param list<array<mixed>> $nodes
     * @param array<string, mixed> $options
     */
    public static function url(
        #[\SensitiveParameter] array $nodes,
        #[\SensitiveParameter] array $options,
        bool $isCluster,
    ): string {
        self::refuseOwnRouting($options, $isCluster || isset($nodes[0][0]), $isCluster);
        $nodes = array_map(fn (array $node): array => self::withDefaults($node, $options['parameters'] ?? []), $nodes);
        $first = $nodes[0] ?? [];
        $ssl = $first['ssl'] ?? [];
        if (isset($ssl['crypto_type'])) {
            $ssl['crypto_method'] = $ssl['crypto_type'];
            unset($ssl['crypto_type']);
        }
        return RedisUrl::build(
            nodes: $nodes,
            isCluster: $isCluster,
            credentials: [$first['username'] ?? '', $first['password'] ?? ''],
            database: $first['database'] ?? 0,
            connectTimeout: $first['timeout'] ?? 0,
            readTimeout: $first['read_write_timeout'] ?? 0,
            ssl: $ssl,
        );
    }

    /**
     * With these, Predis or the application's code chooses the server.
     *
     * @param array<string, mixed> $options
     */
    private static function refuseOwnRouting(#[\SensitiveParameter] array $options, bool $isList, bool $isCluster): void
    {
        $setting = match (true) {
            $isList && !empty($options['aggregate']) => 'aggregate',
            $isList && !empty($options['replication']) => 'replication',
            $isList && !($isCluster && in_array($options['cluster'] ?? '', ['redis', 'redis-cluster'], true))
                => 'cluster',
            !is_string($options['connections'] ?? '') => 'connections',
            default => null,
        };
        if ($setting !== null) {
            throw new \DomainException("names no one server or cluster, as \"$setting\" chooses one");
        }
    }

    /**
     * @param array<mixed> $node
     * @param array<string, mixed> $defaults
     * @return array<mixed>
     */
    private static function withDefaults(
        #[\SensitiveParameter] array $node,
        #[\SensitiveParameter] array $defaults,
    ): array {
        $node = array_filter($node, fn (mixed $value): bool => $value !== null && $value !== '') + $defaults;
        $node['host'] = ($node['scheme'] ?? '') === 'unix' ? $node['path'] ?? '' : $node['host'] ?? '127.0.0.1';
        return $node;
    }
}
