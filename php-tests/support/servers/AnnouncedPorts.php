<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** Where the clients of a Cluster or a Sentinel are told to find its servers: directly, or each behind a Proxy. */
final class AnnouncedPorts
{
    /** @var array<int, Proxy> by the server's own port */
    private array $proxies = [];

    public function __construct(private readonly bool $isProxied)
    {
    }

    public function of(Server $server): int
    {
        return $this->isProxied ? $this->proxy($server)->port : $server->port;
    }

    public function proxy(Server $server): Proxy
    {
        return $this->proxies[$server->port] ??= new Proxy($server->port);
    }

    /** @param list<Server> $servers */
    public function addresses(array $servers): string
    {
        return implode(',', array_map(fn (Server $server) => "127.0.0.1:{$this->of($server)}", $servers));
    }

    /** @param list<RedisServer> $nodes */
    public function find(array $nodes, int $port): RedisServer
    {
        return array_combine(array_map($this->of(...), $nodes), $nodes)[$port];
    }

    /** Has the node announce its proxy, also after a restart. */
    public function configure(RedisServer $node, string $setting): void
    {
        if ($this->isProxied) {
            $node->call('CONFIG', 'SET', $setting, $this->of($node));
            $node->call('CONFIG', 'REWRITE');
        }
    }
}
