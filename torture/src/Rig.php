<?php

declare(strict_types=1);

namespace DistLock\Torture;

use DistLock\Testing\{Backend, MysqlServer, PostgresServer, RedisCluster, RedisServer, SentinelGroup, Server};

/** A backend on servers of its own, set up as its documentation demands. */
final class Rig
{
    /** Each write reaches the kernel before its reply, so a killed server forgets nothing. */
    private const DURABLE = ['appendonly yes', 'appendfsync no'];

    /** Through the proxies, where it has any. */
    public readonly Backend $backend;

    /** @var list<Server> those that may be killed and started again */
    public readonly array $servers;

    public function __construct(Settings $settings)
    {
        $redis = fn () => new RedisServer($settings->flaw === 'empty-restart' ? [] : self::DURABLE);
        $own = match ($settings->backend) {
            'redis' => [$redis()],
            'redlock' => array_map($redis, range(1, 5)),
            'mysql', 'mysql-table' => [new MysqlServer()],
            'postgres' => [new PostgresServer()],
            default => null,
        };
        $stores = array_map(fn (Server $one) => $one instanceof RedisServer ? $one : $one->database(), $own ?? []);
        $backend = $own === null
            ? Backend::start($settings->backend)
            : new Backend($settings->backend, array_map(fn (object $store) => $store->url(), $stores), $stores);
        $this->servers = $own ?? array_filter($backend->stores, fn (object $store) => $store instanceof Server);
        $backend = $backend->has('proxy') ? $backend->proxied() : $backend;
        $this->backend = $backend->has('server') ? $backend->withOptions('timeout=0.5') : $backend;
    }

    /** @return list<Server> every server that keeps locks */
    public function nodes(): array
    {
        $store = $this->backend->stores[0];
        return $store instanceof SentinelGroup || $store instanceof RedisCluster ? $store->nodes : $this->servers;
    }

    /** @return list<RedisServer> */
    public function redisNodes(): array
    {
        return array_filter($this->nodes(), fn (Server $node) => $node instanceof RedisServer);
    }

    /** @return list<string> what is still held after its lease, or will never expire */
    public function leftovers(): array
    {
        $found = [];
        $deadline = microtime(true) + $this->backend->storedLease(Jobs::LEASE) + 2;
        foreach ([...Jobs::KEYS, Jobs::SEMAPHORE] as $key) {
            $permits = $key === Jobs::SEMAPHORE && $this->backend->has('permits') ? Jobs::PERMITS : 1;
            $locks = array_map(fn () => $this->backend->lock($key, permits: $permits), range(1, $permits));
            if (in_array(false, array_map(fn ($lock) => $lock->lock(max(0, $deadline - microtime(true))), $locks))) {
                $found[] = "lock $key is stuck after every worker has gone";
            }
        }
        foreach ($this->redisNodes() as $node) {
            $expires = fn (string $key) => $node->call('PTTL', $key) !== -1;
            foreach (array_filter($node->call('KEYS', '*'), fn (string $key) => !$expires($key)) as $key) {
                $found[] = "key $key on {$node->address()} never expires";
            }
        }
        return $found;
    }
}
