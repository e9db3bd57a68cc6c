<?php

declare(strict_types=1);

namespace DistLock\Bench\Contender;

use Closure;
use DistLock\Bench\Deployment;

/** Not a lock: two empty requests to each node in turn, or two flock() calls on an open file. */
final class Floor
{
    public static function contender(Deployment $deployment): Closure
    {
        return function () use ($deployment): Closure {
            [$clients, $twice] = self::requests($deployment);
            return fn (): array => array_map($twice, $clients);
        };
    }

    /** @return array{list<mixed>, Closure} */
    private static function requests(Deployment $deployment): array
    {
        return match ($deployment->backend) {
            'local' => [
                [fopen("$deployment->dir/floor", 'c')],
                fn (mixed $file): array => [flock($file, LOCK_EX), flock($file, LOCK_UN)],
            ],
            'redis', 'redlock' => [
                array_map(Clients::redis(...), $deployment->ports),
                fn (\Redis $redis): array => [$redis->ping(), $redis->ping()],
            ],
            'memcached' => [
                array_map(Clients::memcached(...), $deployment->ports),
                fn (\Memcached $memcached): array => [$memcached->get('absent'), $memcached->get('absent')],
            ],
            'mysql' => [
                array_map(Clients::mysql(...), $deployment->ports),
                fn (\PDO $pdo): array => [$pdo->exec('DO 1'), $pdo->exec('DO 1')],
            ],
            'postgres' => [
                array_map(Clients::postgres(...), $deployment->ports),
                fn (\PDO $pdo): array => [$pdo->exec('SELECT'), $pdo->exec('SELECT')],
            ],
            'etcd' => [
                [new EtcdGateway(...$deployment->ports)],
                fn (EtcdGateway $etcd): array => [$etcd->call('maintenance/status'), $etcd->call('maintenance/status')],
            ],
        };
    }
}
