<?php

declare(strict_types=1);

namespace DistLock\Bench\Contender;

/** The connections that the peers use. */
final class Clients
{
    /** The peers' connect and read timeout for each Redlock node. With none, a frozen node would hang them. */
    public const NODE_TIMEOUT = 0.05;

    public static function redis(int $port, float $timeout = 0.0): \Redis
    {
        $redis = new \Redis();
        $redis->connect('127.0.0.1', $port, $timeout, null, 0, $timeout);
        return $redis;
    }

    /**
     * @param list<int> $ports
     * @return list<\Redis>
     */
    public static function redlockNodes(array $ports): array
    {
        return array_map(fn (int $port): \Redis => self::redis($port, self::NODE_TIMEOUT), $ports);
    }

    public static function memcached(int $port): \Memcached
    {
        $memcached = new \Memcached();
        $memcached->addServer('127.0.0.1', $port);
        return $memcached;
    }

    public static function mysql(int $port): \PDO
    {
        return new \PDO("mysql:host=127.0.0.1;port=$port;dbname=test", 'root', '');
    }

    public static function postgres(int $port): \PDO
    {
        return new \PDO("pgsql:host=127.0.0.1;port=$port;dbname=test", 'postgres');
    }
}
