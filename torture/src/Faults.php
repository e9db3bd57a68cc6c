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
    public function __construct(private readonly Rig $rig, private readonly Crew $crew)
    {
    }

    /** @return list<array<string, \Closure(): \Generator>> the faults of each lane, by name */
    public function lanes(?string $flaw): array
    {
        if ($flaw === 'empty-restart') {
            return [['empty restart' => $this->restartEmpty(...)]];
        }
        $lanes = array_map($this->workerFaults(...), array_chunk(range(0, Crew::SIZE - 1), Crew::SIZE / 2));
        if ($this->rig->etcd) {
            $proxies = $this->rig->backend->proxies;
            return [...$lanes, $this->etcdFaults($this->rig->etcd), ...array_map($this->netFaults(...), $proxies)];
        }
        $store = $this->rig->backend->stores[0];
        $overloads = new Overloads($this->rig);
        if ($store instanceof SentinelGroup || $store instanceof RedisCluster) {
            $own = $store instanceof SentinelGroup
                ? Failovers::ofSentinel($store)
                : Failovers::ofCluster($store, $this->rig->backend);
            $proxies = array_map($store->ports->proxy(...), [...$store->nodes, ...$store->sentinels ?? []]);
            // One lane, since a failover waits for replication, which also goes through the proxies.
            $lanes[] = $own + $this->nodeFaults($store->nodes) + $this->anyNetFaults($proxies)
                + $overloads->of($store->nodes, fn () => null);
        } elseif ($this->rig->backend->name === 'memory') {
            $lanes[0]['table full'] = $overloads->fillTable(...);
        }
        foreach ($flaw === null ? $this->rig->servers : [] as $index => $server) {
            $proxy = $this->rig->backend->proxies[$index];
            $lanes[] = ['server killed' => fn () => $this->restart($server)] + $this->nodeFaults([$server])
                + $this->netFaults($proxy) + $overloads->of([$server], $proxy->cut(...));
        }
        return $lanes;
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

    /** Memcached forgets, so it must stay down for the longest lease. */
    private function restart(Server $server): \Generator
    {
        $down = Dice::between(0, 0.5) + ($server instanceof MemcachedServer ? Jobs::LEASE : 0);
        return self::during($down, $server->kill(...), $server->start(...));
    }

    /** Two nodes miss a hold, and a third forgets it while its holder is paused. */
    private function restartEmpty(): \Generator
    {
        $unreachable = array_slice($this->rig->backend->proxies, 0, 2);
        array_map(fn (Proxy $proxy) => $proxy->refuse(), $unreachable);
        yield 0.2;
        $paused = array_filter(array_map($this->crew->process(...), range(0, Crew::SIZE / 2)));
        array_map(fn (object $process) => $process->freeze(), $paused);
        array_map(fn (Proxy $proxy) => $proxy->heal(), $unreachable);
        $this->rig->servers[2]->restart();
        yield 0.5;
        array_map(fn (object $process) => $process->thaw(), $paused);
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
