<?php

declare(strict_types=1);

namespace DistLock\Torture;

use DistLock\Harness\{EtcdCluster, EtcdServer, MemcachedServer, Port, Process, Proxy};
use DistLock\Harness\{RedisCluster, RedisServer, SentinelGroup, Server, Usage};

/**
 * What can go wrong. A fault is a generator: it breaks something, yields the seconds to leave it
 * so, and repairs it. Faults in one lane take turns, and lanes overlap.
 */
final class Faults
{
    public function __construct(
        private readonly Settings $settings,
        private readonly Rig $rig,
        private readonly Crew $crew,
    ) {
    }

    /** @return list<array<string, \Closure(): \Generator>> the faults of each lane, by name */
    public function ofWorkers(): array
    {
        $seats = array_chunk(range(0, Crew::SIZE - 1), Crew::SIZE / 2);
        $lanes = array_map($this->workerFaults(...), $seats);
        // Filling the table can take longer than all of a short round.
        if ($this->rig->backend->name === 'memory' && !$this->settings->isShort()) {
            $lanes[0]['table full'] = (new Overloads($this->rig))->fillTable(...);
        }
        return $lanes;
    }

    /** @return list<array<string, \Closure(): \Generator>> likewise, for the servers and the network */
    public function ofServers(): array
    {
        [$store, $proxies] = [$this->rig->backend->stores[0], $this->rig->proxies()];
        if ($this->rig->etcd) {
            return [$this->etcdFaults($this->rig->etcd), ...array_map($this->netFaults(...), $proxies)];
        }
        $overloads = new Overloads($this->rig);
        if ($store instanceof SentinelGroup || $store instanceof RedisCluster) {
            $own = $store instanceof RedisCluster ? ['resharding' => fn () => $this->reshard($store)] : [];
            // One lane, since resharding waits for replication, which also goes through the proxies.
            return [
                $own + $this->nodeFaults($store->nodes) + $this->anyNetFaults($proxies)
                    + $overloads->of($store->nodes, fn () => null),
            ];
        }
        $lane = fn (Server $server, Proxy $proxy) => $this->restarts($server) + $this->nodeFaults([$server])
            + $this->netFaults($proxy) + $overloads->of([$server], $proxy->cut(...));
        return $this->settings->flaw === null ? array_map($lane, $this->rig->servers, $proxies) : [];
    }

    /**
     * @param list<int> $seats
     * @return array<string, \Closure(): \Generator>
     */
    private function workerFaults(array $seats): array
    {
        // A host has no signal handlers, and opens its script for each request.
        $notHosts = array_filter($seats, fn (int $seat) => !$this->crew->isHost($seat));
        $on = fn (\Closure $fault, array $among) => function () use ($among, $fault): \Generator {
            $seat = Dice::pick($among);
            $pause = Dice::between(0.2, 2) * Jobs::LEASE;
            while (!$process = $this->crew->process($seat)) {
                yield 0.02;
            }
            yield from $fault($seat, $process, $pause) ?? [];
        };
        return [
            'worker killed' => $on(fn (int $seat) => $this->crew->doom($seat, SIGKILL), $seats),
            'fatal error' => $on(fn (int $seat) => $this->crew->doom($seat, Worker::FATAL_ERROR), $notHosts),
            'worker forked' => $on(fn (int $seat, object $process) => $process->signal(Worker::FORK), $notHosts),
            'worker paused' => $on(
                fn (int $seat, object $it, float $pause) => self::during($pause, $it->freeze(...), $it->thaw(...)),
                $seats,
            ),
            'out of descriptors' => $on(
                fn (int $seat, object $it, float $pause) => self::starve($it->pid, $pause),
                $notHosts,
            ),
        ];
    }

    /** The process keeps what it has open, and gets no more. */
    private static function starve(int $pid, float $seconds): \Generator
    {
        $limit = fn (int|string $count) => fn () => Process::run(['prlimit', "--pid=$pid", "--nofile=$count:"]);
        $usual = posix_getrlimit()['soft openfiles'];
        return self::during($seconds, $limit(count(Usage::descriptors($pid))), $limit($usual));
    }

    /**
     * @param list<Server> $nodes
     * @return array<string, \Closure(): \Generator>
     */
    private function nodeFaults(array $nodes): array
    {
        $freeze = fn (Server $node) => self::during(Dice::between(0.1, 1.5), $node->freeze(...), $node->thaw(...));
        $redis = fn (string ...$command) => fn () => self::during(0, fn () => Dice::pick($nodes)->call(...$command));
        return ['server frozen' => fn () => $freeze(Dice::pick($nodes))] + (!$this->rig->redisNodes() ? [] : [
            'scripts flushed' => $redis('SCRIPT', 'FLUSH'),
            'clients dropped' => $redis('CLIENT', 'KILL', 'TYPE', 'normal'),
            'subscribers dropped' => $redis('CLIENT', 'KILL', 'TYPE', 'pubsub'),
            'stale messages' => fn () => self::sendStaleMessages(Dice::pick($nodes)),
        ]);
    }

    /** For half a second, keeps repeating the latest messages to waiters. */
    private static function sendStaleMessages(RedisServer $node): \Generator
    {
        [$monitor, $client, $log] = [Port::connect($node->port), $node->client(), ''];
        fwrite($monitor, "MONITOR\r\n");
        stream_set_blocking($monitor, false);
        for ($round = 0; $round < 25; $round++) {
            $log .= stream_get_contents($monitor);
            preg_match_all('/ lua\] "(S?PUBLISH)" "(.*)" "(.*)"\r$/mi', $log, $messages, PREG_SET_ORDER);
            foreach (array_slice($messages, -20) as $message) {
                try {
                    $client->call(...array_map(stripcslashes(...), array_slice($message, 1)));
                } catch (\RuntimeException) {
                    // Its slot is another node's.
                }
            }
            yield 0.02;
        }
        // Closing is not enough: workers that started meanwhile inherited it.
        stream_socket_shutdown($monitor, STREAM_SHUT_RDWR);
    }

    /** @return array<string, \Closure(): \Generator> */
    private function netFaults(Proxy $proxy): array
    {
        $for = fn (\Closure $break, ?\Closure $mend = null) => fn () => self::during(
            Dice::between(0.1, 1.5),
            $break,
            $mend ?? $proxy->heal(...),
        );
        // A SQL session that hears nothing more would keep its lock for its whole limit of silence.
        $healAndCut = function () use ($proxy): void {
            $proxy->heal();
            $proxy->cut();
        };
        return [
            'connections cut' => fn () => self::during(0, $proxy->cut(...)),
            'delay' => $for(fn () => $proxy->delay(Dice::between(0.001, 0.3))),
            'partition' => $for($proxy->blackHole(...)),
            'replies delayed' => $for($proxy->holdReplies(...)),
            'replies lost' => $for(fn () => $proxy->dropReplies(2), $healAndCut),
        ];
    }

    /**
     * @param list<Proxy> $proxies
     * @return array<string, \Closure(): \Generator> each hits one of them
     */
    private function anyNetFaults(array $proxies): array
    {
        $each = array_map($this->netFaults(...), $proxies);
        $names = array_keys($each[0]);
        return array_combine($names, array_map(fn (string $name) => fn () => Dice::pick($each)[$name](), $names));
    }

    /**
     * A server that forgets is left to ForgettingFaults. Without those, Memcached stays down for the longest lease.
     *
     * @return array<string, \Closure(): \Generator>
     */
    private function restarts(Server $server): array
    {
        $isMemcached = $server instanceof MemcachedServer;
        if ($this->settings->hasKeepers() && ($isMemcached || !$this->rig->backend->has('lease'))) {
            return [];
        }
        $down = fn () => Dice::between(0, 0.5) + ($isMemcached ? Jobs::LEASE : 0);
        return ['server killed' => fn () => self::during($down(), $server->kill(...), $server->start(...))];
    }

    private function reshard(RedisCluster $cluster): \Generator
    {
        $key = $this->rig->anyName();
        $migration = $cluster->beginMigration($key);
        yield Dice::between(0, 0.5);
        $migration->moveKey($key);
        yield Dice::between(0, 0.5);
        $migration->finish();
        // No replica confirms a moved key, so a failover right now could lose it.
        $cluster->awaitReplicas();
    }

    /** @return array<string, \Closure(): \Generator> */
    private function etcdFaults(EtcdCluster $cluster): array
    {
        $for = fn (\Closure $break, \Closure $mend) => self::during(Dice::between(0.1, 3), $break, $mend);
        $faults = [
            'killed' => fn (EtcdServer $member) => $for($member->kill(...), $member->start(...)),
            'frozen' => fn (EtcdServer $member) => $for($member->freeze(...), $member->thaw(...)),
            'cut off' => fn (EtcdServer $member) => $for(fn () => $cluster->isolate($member), $cluster->isolate(...)),
        ];
        $alarm = fn (string $action) => fn () => $cluster->client()->call(
            'maintenance/alarm',
            ['action' => $action, 'alarm' => 'NOSPACE', 'memberID' => 1],
        );
        $named = [
            'no majority' => fn () => $for(fn () => $cluster->isolate(...$cluster->members), $cluster->isolate(...)),
            'server full' => fn () => $for($alarm('ACTIVATE'), $alarm('DEACTIVATE')),
        ];
        foreach ($faults as $name => $fault) {
            $named["leader $name"] = fn () => $fault($cluster->leaderFirst()[0]);
            $named["member $name"] = fn () => $fault(Dice::pick($cluster->members));
        }
        return $named;
    }

    private static function during(float $seconds, \Closure $break, ?\Closure $mend = null): \Generator
    {
        $break();
        yield $seconds;
        $mend && $mend();
    }
}
