<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** twemproxy, which shards keys over its servers. DISTLOCK_NUTCRACKER names the program. */
final class TwemproxyServer extends Server
{
    /**
     * @param list<RedisServer>|list<MemcachedServer> $servers
     * @param array<string, string|int> $settings of the pool
     */
    public function __construct(private readonly array $servers, private readonly array $settings = [])
    {
        parent::__construct();
    }

    public function url(): string
    {
        return str_replace($this->servers[0]->address(), $this->address(), $this->servers[0]->url());
    }

    protected function prepare(): void
    {
        $isRedis = var_export($this->servers[0] instanceof RedisServer, true);
        $lines = ['pool:'];
        foreach (['listen' => $this->address(), 'redis' => $isRedis] + $this->settings as $name => $value) {
            $lines[] = "  $name: $value";
        }
        $servers = array_map(fn (Server $server) => "    - {$server->address()}:1", $this->servers);
        file_put_contents("$this->dir/pool.yml", implode("\n", [...$lines, '  servers:', ...$servers, '']));
    }

    protected function command(): array
    {
        $statistics = ['--stats-addr', '127.0.0.1', '--stats-port', Port::reserve()];
        return [Binary::find('DISTLOCK_NUTCRACKER', 'nutcracker'), '-c', "$this->dir/pool.yml", ...$statistics];
    }
}
