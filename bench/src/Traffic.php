<?php

declare(strict_types=1);

namespace DistLock\Bench;

use DistLock\Bench\Contender\Clients;

/**
 * What the servers have counted so far, over all nodes.
 *
 * On Redis, requests are socket reads, and commands include those that a script runs.
 * On etcd, commands are the writes to its log. Elsewhere the two are equal.
 */
final class Traffic
{
    private function __construct(public readonly int $requests, public readonly int $commands)
    {
    }

    /** Null where nothing counts them. */
    public static function of(Deployment $deployment): ?self
    {
        $ports = array_column($deployment->servers, 'port');
        return match ($deployment->backend) {
            'local', 'postgres' => null,
            'redis', 'redlock' => self::redis($ports),
            'memcached' => self::memcached($ports[0]),
            'mysql' => self::mysql($ports[0]),
            'etcd' => self::etcd($ports[0]),
        };
    }

    public function requestsSince(self $earlier, int $operations): float
    {
        return ($this->requests - $earlier->requests) / max(1, $operations);
    }

    public function commandsSince(self $earlier, int $operations): float
    {
        return ($this->commands - $earlier->commands) / max(1, $operations);
    }

    /** @param list<int> $ports */
    private static function redis(array $ports): self
    {
        $stats = array_map(fn (int $port): array => Clients::redis($port)->info('stats'), $ports);
        return new self(
            array_sum(array_column($stats, 'total_reads_processed')),
            array_sum(array_column($stats, 'total_commands_processed')),
        );
    }

    private static function memcached(int $port): self
    {
        $stats = current(Clients::memcached($port)->getStats());
        $counted = preg_grep('/^(cmd_(get|set|touch)|(delete|incr|decr)_(hits|misses))$/', array_keys($stats));
        $total = array_sum(array_intersect_key($stats, array_flip($counted)));
        return new self($total, $total);
    }

    private static function etcd(int $port): self
    {
        $metrics = file_get_contents("http://127.0.0.1:$port/metrics");
        $sum = function (string $name) use ($metrics): int {
            preg_match_all("/^$name\S* (\S+)/m", $metrics, $values);
            return (int) array_sum($values[1]);
        };
        return new self($sum('grpc_server_started_total'), $sum('etcd_server_proposals_committed_total'));
    }

    private static function mysql(int $port): self
    {
        $query = "SHOW GLOBAL STATUS WHERE variable_name IN ('Questions', 'Com_stmt_prepare', 'Com_admin_commands')";
        $total = array_sum(Clients::mysql($port)->query($query)->fetchAll(\PDO::FETCH_KEY_PAIR));
        return new self($total, $total);
    }
}
