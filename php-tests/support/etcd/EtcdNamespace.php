<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** The keys under one path of an etcd cluster. Locks under different paths never meet. */
final class EtcdNamespace implements Store
{
    /** The first member's. A Proxy goes in front of that one alone. */
    public readonly int $port;

    /** @param list<int> $ports */
    public function __construct(public readonly array $ports, public readonly string $path = '')
    {
        $this->port = $ports[0];
    }

    /** On the cluster that the whole run shares, and emptied when this process ends. */
    public static function fresh(): self
    {
        $members = (new EtcdClient(SharedServers::port(EtcdCluster::class)))->call('cluster/member/list')['members'];
        $ports = array_map(fn (array $member) => parse_url($member['clientURLs'][0], PHP_URL_PORT), $members);
        $namespace = new self($ports, '/test-' . bin2hex(random_bytes(5)) . '/');
        Cleanup::add($namespace->wipe(...));
        return $namespace;
    }

    public function address(): string
    {
        return implode(',', array_map(fn (int $port) => "127.0.0.1:$port", $this->ports));
    }

    public function url(): string
    {
        return "etcd://{$this->address()}$this->path";
    }

    public function client(): EtcdClient
    {
        return new EtcdClient($this->port);
    }

    public function wipe(): void
    {
        $this->client()->delete($this->path);
    }
}
