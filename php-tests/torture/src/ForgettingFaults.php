<?php

declare(strict_types=1);

namespace DistLock\Torture;

use DistLock\Harness\{Clock, MemcachedServer, Proxy, RedisCluster, RedisServer, SentinelGroup, Server, SqlServer};

/**
 * Faults that make servers forget their locks, with no pause before a restart. See Faults.
 *
 * Holds are promised to outlive one such fault at a time, so the Nemesis keeps other faults of the servers away.
 * Each is written as a generator that prepares, yields once, does the harm, and ends when the servers are back.
 */
final class ForgettingFaults
{
    /** Seconds between the preparation and the harm. Earlier faults wear off, and a snapshot grows old. */
    private const LULL = 1.0;

    public function __construct(
        private readonly Settings $settings,
        private readonly Rig $rig,
        private readonly Crew $crew,
        private readonly History $history,
    ) {
    }

    /** @return array<string, \Closure(): \Generator> */
    public function all(): array
    {
        $store = $this->rig->backend->stores[0];
        $hasKeepers = $this->settings->hasKeepers();
        $faults = match (true) {
            $store instanceof SentinelGroup => Failovers::ofSentinel($store, $hasKeepers),
            $store instanceof RedisCluster => Failovers::ofCluster($store, $this->rig->anyName(...), $hasKeepers),
            !$hasKeepers => [],
            default => array_map($this->onSomeServers(...), self::ofServers($this->rig->servers[0])),
        };
        return array_map(fn (\Closure $fault) => fn () => $this->play($fault()), $faults);
    }

    /** @return array<string, \Closure(list<Server>): \Generator> */
    private static function ofServers(Server $kind): array
    {
        $call = fn (string $command) => function (array $servers) use ($command): \Generator {
            yield;
            array_map(fn (RedisServer|MemcachedServer $server) => $server->call($command), $servers);
        };
        return match (true) {
            $kind instanceof RedisServer => [
                'crash with no data' => fn (array $servers) => self::crashRedis($servers, hasSnapshot: false),
                'crash with a snapshot' => fn (array $servers) => self::crashRedis($servers, hasSnapshot: true),
                'FLUSHDB' => $call('FLUSHDB'),
                'FLUSHALL' => $call('FLUSHALL'),
            ],
            $kind instanceof MemcachedServer => ['crash' => self::crash(...), 'flush_all' => $call('flush_all')],
            default => ['crash' => self::crash(...), 'clean restart' => self::restartCleanly(...)],
        };
    }

    /** The flaw that needs a majority to forget gets all of them. */
    private function onSomeServers(\Closure $fault): \Closure
    {
        $all = $this->rig->servers;
        return fn () => $fault($this->settings->flaw ? $all : Dice::some($all, mt_rand(1, count($all))));
    }

    private function play(\Generator $fault): \Generator
    {
        $mishap = $this->settings->hasKeepers() && $this->settings->flaw === null ? mt_rand(1, 8) : null;
        // On a busy machine the workers may still be starting.
        for ($patience = 100; !$this->history->progress && $patience > 0; $patience--) {
            yield 0.1;
        }
        $calmSince = hrtime(true);
        $fault->current();
        yield from self::wait(self::LULL);

        $this->history->forgettings[] = $forgetting = new Forgetting($calmSince, hrtime(true));
        $paused = $mishap === 1 ? $this->pauseKeeper($forgetting) : null;
        for ($fault->next(); $fault->valid(); $fault->next()) {
            yield $fault->current();
        }
        $forgetting->back = hrtime(true);
        $partitioned = $mishap === 2 ? $this->cutOffAll($forgetting) : [];

        // Sometimes the holder is back within the grace period, and sometimes too late.
        $absence = Dice::between(0.5, 1.5) * Forgetting::GRACE;
        yield from self::wait($absence);
        $paused?->thaw();
        array_map(fn (Proxy $proxy) => $proxy->heal(), $partitioned);
        // With nobody there to begin it, the grace period may begin only now.
        yield from self::wait(Forgetting::GRACE + 1.5 - ($partitioned ? 0 : $absence));
        $forgetting->over = hrtime(true);
    }

    private function pauseKeeper(Forgetting $forgetting): ?object
    {
        $seat = Dice::pick(Crew::KEEPER_SEATS);
        $forgetting->absent = [$this->crew->number($seat)];
        $this->crew->process($seat)?->freeze();
        return $this->crew->process($seat);
    }

    /** @return list<Proxy> */
    private function cutOffAll(Forgetting $forgetting): array
    {
        $forgetting->absent = array_map($this->crew->number(...), Crew::KEEPER_SEATS);
        array_map(fn (Proxy $proxy) => $proxy->blackHole(), $this->rig->proxies());
        return $this->rig->proxies();
    }

    /** Unlike a plain yield, it is not cut short at the end of the run. */
    private static function wait(float $seconds): \Generator
    {
        for ($end = Clock::now() + $seconds; Clock::now() < $end;) {
            yield $end - Clock::now();
        }
    }

    /** @param list<Server> $servers */
    private static function crash(array $servers): \Generator
    {
        yield;
        array_map(fn (Server $server) => $server->kill(), $servers);
        array_map(fn (Server $server) => $server->start(), $servers);
    }

    /** @param list<RedisServer> $servers */
    private static function crashRedis(array $servers, bool $hasSnapshot): \Generator
    {
        $hasSnapshot && array_map(fn (RedisServer $server) => $server->call('SAVE'), $servers);
        yield;
        foreach ($servers as $server) {
            $server->kill();
            array_map(unlink(...), glob("$server->dir/appendonlydir/*") ?: glob("$server->dir/appendonly.aof"));
            @rmdir("$server->dir/appendonlydir");
            // The Rig's servers load only their log, and a snapshot is a valid start of one.
            $hasSnapshot && rename("$server->dir/dump.rdb", "$server->dir/appendonly.aof");
        }
        array_map(fn (Server $server) => $server->start(), $servers);
    }

    /** @param array{SqlServer} $servers */
    private static function restartCleanly(array $servers): \Generator
    {
        yield;
        $servers[0]->restartCleanly();
    }
}
