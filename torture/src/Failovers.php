<?php

declare(strict_types=1);

namespace DistLock\Torture;

use DistLock\Harness\{Backend, RedisCluster, SentinelGroup};

/** Faults that move a key to another Redis node. See Faults. */
final class Failovers
{
    /** @return array<string, \Closure(): \Generator> */
    public static function ofSentinel(SentinelGroup $group): array
    {
        return [
            'master killed' => fn () => self::replaceMaster($group, kill: true),
            'failover' => fn () => self::replaceMaster($group),
            'master cut off' => fn () => self::replaceMaster($group, cutOff: true),
        ];
    }

    /** @return array<string, \Closure(): \Generator> */
    public static function ofCluster(RedisCluster $cluster, Backend $backend): array
    {
        $anyName = fn () => $backend->nameOf(Dice::pick([...Jobs::KEYS, Jobs::SEMAPHORE]));
        return [
            'master killed' => fn () => self::takeOver($cluster, $anyName(), kill: true),
            'master cut off' => fn () => self::takeOver($cluster, $anyName(), kill: false),
            'resharding' => fn () => self::reshard($cluster, $anyName()),
        ];
    }

    private static function replaceMaster(SentinelGroup $group, bool $kill = false, bool $cutOff = false): \Generator
    {
        $group->awaitReplicas(1);
        $proxy = $group->ports->proxy($group->master());
        $cutOff && $proxy->blackHole();
        $old = $kill ? $group->killMaster() : $group->failOver();
        yield Dice::between(0.1, 1);
        $kill ? $old->start() : $proxy->heal();
        $group->rejoin($old);
        $group->awaitReplicas(1);
        // Sentinel starts no second failover within twice its failover-timeout.
        yield 8.0;
    }

    /** The replica of a key's master takes its place. A master that is cut off still hears of that on the bus. */
    private static function takeOver(RedisCluster $cluster, string $key, bool $kill): \Generator
    {
        $old = $cluster->owner($key);
        [$replica, $proxy] = [$cluster->replicaOf($old), $cluster->ports->proxy($old)];
        $kill ? $old->kill() : $proxy->blackHole();
        yield Dice::between(0, 0.5);
        $replica->call('CLUSTER', 'FAILOVER', 'TAKEOVER');
        yield Dice::between(0.1, 1);
        $kill ? $old->start() : $proxy->heal();
        $cluster->awaitReplicas();
    }

    private static function reshard(RedisCluster $cluster, string $key): \Generator
    {
        $migration = $cluster->beginMigration($key);
        yield Dice::between(0, 0.5);
        $migration->moveKey($key);
        yield Dice::between(0, 0.5);
        $migration->finish();
        // No replica confirms a moved key, so a failover right now could lose it.
        $cluster->awaitReplicas();
    }
}
