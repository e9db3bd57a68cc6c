<?php

declare(strict_types=1);

namespace DistLock\Torture;

use DistLock\Harness\{Clock, RedisCluster, RedisServer, SentinelGroup};

/** What can happen to a Redis master that has a replica. See ForgettingFaults for the form of each. */
final class Failovers
{
    /**
     * @param bool $mayLoseWrites whether to include the faults that lose what a replica has confirmed
     * @return array<string, \Closure(): \Generator>
     */
    public static function ofSentinel(SentinelGroup $group, bool $mayLoseWrites): array
    {
        $settle = fn () => $group->awaitReplicas(1);
        return [
            'master killed' => fn () => self::replaceMaster($group, kill: true),
            'master killed, replica lagging' => fn () => self::replaceMaster($group, kill: true, lags: true),
            'failover' => fn () => self::replaceMaster($group),
            'master cut off' => fn () => self::replaceMaster($group, cutOff: true),
        ] + ($mayLoseWrites ? self::ofMaster($group->master(...), $settle) : []);
    }

    /**
     * @param \Closure(): string $anyKey
     * @return array<string, \Closure(): \Generator>
     */
    public static function ofCluster(RedisCluster $cluster, \Closure $anyKey, bool $mayLoseWrites): array
    {
        $anyMaster = fn () => $cluster->owner($anyKey());
        $settle = function (RedisServer $master) use ($cluster): void {
            Clock::until(fn () => str_contains($master->call('CLUSTER', 'INFO'), 'cluster_state:ok'), 'the Cluster');
            $cluster->awaitReplicas();
        };
        return [
            'master killed' => fn () => self::takeOver($cluster, $anyMaster(), kill: true),
            'master killed, replica lagging' => fn () => self::takeOver($cluster, $anyMaster(), kill: true, lags: true),
            'master cut off' => fn () => self::takeOver($cluster, $anyMaster()),
        ] + ($mayLoseWrites ? self::ofMaster($anyMaster, $settle) : []);
    }

    /** @return array<string, \Closure(): \Generator> */
    private static function ofMaster(\Closure $master, \Closure $settle): array
    {
        $on = fn (\Closure $harm) => function () use ($master, $settle, $harm): \Generator {
            yield;
            $harm($node = $master());
            $settle($node);
        };
        return [
            'master back with no data' => $on(function (RedisServer $node): void {
                $node->kill();
                // Replication leaves a snapshot behind.
                @unlink("$node->dir/dump.rdb");
                $node->start();
            }),
            'FLUSHALL' => $on(fn (RedisServer $node) => $node->call('FLUSHALL')),
        ];
    }

    private static function replaceMaster(
        SentinelGroup $group,
        bool $kill = false,
        bool $cutOff = false,
        bool $lags = false,
    ): \Generator {
        $group->awaitReplicas(1);
        $old = $group->master();
        $proxy = $group->ports->proxy($old);
        $replica = current(array_filter($group->nodes, fn (RedisServer $node) => $node !== $old));
        $lags && self::stopReplication($old, $replica);
        yield;
        $cutOff && $proxy->blackHole();
        $kill && $old->kill();
        $replica->thaw();
        $kill ? $group->killMaster() : $group->failOver();
        yield Dice::between(0, 1);
        $kill ? $old->start() : $proxy->heal();
        $group->rejoin($old);
        $group->awaitReplicas(1);
    }

    /** The replica takes its master's place. A master that is cut off still hears of that on the bus. */
    private static function takeOver(
        RedisCluster $cluster,
        RedisServer $old,
        bool $kill = false,
        bool $lags = false,
    ): \Generator {
        [$replica, $proxy] = [$cluster->replicaOf($old), $cluster->ports->proxy($old)];
        $lags && self::stopReplication($old, $replica);
        yield;
        $kill ? $old->kill() : $proxy->blackHole();
        $replica->thaw();
        yield Dice::between(0, 0.5);
        $replica->call('CLUSTER', 'FAILOVER', 'TAKEOVER');
        yield Dice::between(0.1, 1);
        $kill ? $old->start() : $proxy->heal();
        $cluster->awaitReplicas();
    }

    /** Until the replica is thawed. */
    private static function stopReplication(RedisServer $master, RedisServer $replica): void
    {
        $replica->freeze();
        $master->call('CLIENT', 'KILL', 'TYPE', 'replica');
    }
}
