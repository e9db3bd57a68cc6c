<?php

declare(strict_types=1);

namespace DistLock\Laravel;

use Illuminate\Contracts\Redis\Factory;
use Illuminate\Redis\RedisManager;
use Illuminate\Support\ConfigurationUrlParser;

/**
 * Where Laravel's own Redis store keeps its locks. Ours go to the same keys, so each excludes the other.
 *
 * Settings are merged in the order of Laravel's connectors.
 * Those for the server, login, database, prefix, timeouts and TLS apply to the locks. Those that only tune the client's
 * own connection or its values are ignored. An unknown client or scheme is refused, and so is a setting with which
 * Predis or the application chooses the server.
 *
 * @internal
 */
final class RedisSettings
{
    /** @param array<string, mixed> $redis database.redis */
    public function __construct(#[\SensitiveParameter] private readonly array $redis)
    {
    }

    /**
     * A manager keeps the settings that it was made with, whatever becomes of the configuration.
     *
     * @param array<string, mixed> $configured database.redis
     */
    public static function of(Factory $manager, #[\SensitiveParameter] array $configured): self
    {
        $read = fn (string $name): mixed => (new \ReflectionProperty(RedisManager::class, $name))->getValue($manager);
        $own = $manager instanceof RedisManager ? ['client' => $read('driver')] + $read('config') : null;
        return new self($own ?? $configured);
    }

    /** The database that select() has moved an open connection to. Only phpredis keeps track of it. */
    public function selectedDatabase(string $name, Factory $manager): ?int
    {
        $client = $manager instanceof RedisManager ? ($manager->connections()[$name] ?? null)?->client() : null;
        $number = $client instanceof \Redis && $client->isConnected() ? $client->getDbNum() : null;
        return is_int($number) ? $number : null;
    }

    public function prefix(string $name, Factory $manager): string
    {
        // A package for tenants changes the prefix of an open connection.
        $connection = $manager instanceof RedisManager ? $manager->connections()[$name] ?? null : null;
        // Whether a connection's own prefix counts differs between versions of Laravel. Its client knows.
        $connection ??= isset($this->nodes($name)[0]['prefix']) ? $manager->connection($name) : null;
        $client = $connection?->client();
        return match (true) {
            $client instanceof \Predis\ClientInterface => $client->getOptions()->prefix?->getPrefix() ?? '',
            is_callable([$client, '_prefix']) => $client->_prefix(''),
            default => (string) ($this->options($name)['prefix'] ?? ''),
        };
    }

    public function url(string $name, ?int $database = null): string
    {
        [$nodes, $options, $isCluster] = [$this->nodes($name), $this->options($name), !isset($this->redis[$name])];
        $options = array_filter(['database' => $database], is_int(...)) + $options;
        try {
            return match ($client = $this->redis['client'] ?? 'phpredis') {
                'phpredis', 'relay' => PhpRedisSettings::url($nodes, $options, $isCluster),
                'predis' => PredisSettings::url($nodes, $options, $isCluster),
                default => throw new \DomainException("has the \"client\" [$client], whose settings are unknown"),
            };
        } catch (\DomainException $refusal) {
            throw new \InvalidArgumentException(
                "Redis connection [$name] {$refusal->getMessage()}; give the distlock store a \"url\".",
            );
        }
    }

    /** @return array<mixed> */
    private function connection(string $name): array
    {
        $connection = $this->redis[$name] ?? $this->redis['clusters'][$name]
            ?? throw new \InvalidArgumentException("Redis connection [$name] is not configured.");
        return is_string($connection) ? ['url' => $connection] : $connection;
    }

    /** @return array<string, mixed> */
    private function options(string $name): array
    {
        $shared = $this->redis['options'] ?? [];
        if (!isset($this->redis[$name])) {
            return ($this->connection($name)['options'] ?? []) + ($this->redis['clusters']['options'] ?? []) + $shared;
        }
        $shared['parameters'] = $shared['parameters'][$name] ?? $shared['parameters'] ?? [];
        return ($this->nodes($name)[0]['options'] ?? []) + $shared;
    }

    /** @return list<array<mixed>> */
    private function nodes(string $name): array
    {
        $connection = $this->connection($name);
        $nodes = isset($this->redis[$name]) ? [$connection] : array_diff_key($connection, ['options' => 0]);
        return array_map(static function (#[\SensitiveParameter] array|string $node): array {
            $node = (new ConfigurationUrlParser())->parseConfiguration($node);
            $driver = strtolower($node['driver'] ?? '');
            return in_array($driver, ['tcp', 'tls'], true) ? ['scheme' => $driver] + $node : $node;
        }, array_values($nodes));
    }
}
