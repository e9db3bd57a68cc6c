<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** A TCP proxy in front of a real loopback server. Each fault is in force when its method returns. */
final class Proxy
{
    public readonly int $port;

    private readonly Peer $peer;

    public function __construct(int $serverPort)
    {
        $port = $this->port = Port::reserve();
        $this->peer = new Peer(environment: ['DISTLOCK_NO_VALGRIND' => '1']);
        $this->peer->begin(fn (PeerContext $context) => (new Relay($port, $serverPort))->serve($context));
        $this->peer->hear();
    }

    public function address(): string
    {
        return "127.0.0.1:$this->port";
    }

    /** Adds this delay in each direction. */
    public function delay(float $seconds): void
    {
        $this->call('delay', $seconds);
    }

    /** Closes every open connection. New ones work. */
    public function cut(): void
    {
        $this->call('cut');
    }

    /** Closes every open connection and refuses new ones, as a dead server does. */
    public function refuse(): void
    {
        $this->call('refuse');
    }

    /** A partition: nothing passes either way, not even a close. What was sent arrives after heal(). */
    public function blackHole(): void
    {
        $this->call('stall', true, true);
    }

    /** What the server sends arrives. Requests reach it after heal(). */
    public function holdRequests(): void
    {
        $this->call('stall', true, false);
    }

    /** Requests reach the server. Its replies arrive after heal(). */
    public function holdReplies(): void
    {
        $this->call('stall', false, true);
    }

    /** Requests reach the server, but the next $connections that it answers hear nothing ever again. */
    public function dropReplies(int $connections = PHP_INT_MAX): void
    {
        $this->call('dropReplies', $connections);
    }

    /** Open connections go silent for good without closing, as when a firewall forgets them. New ones work. */
    public function forgetConnections(): void
    {
        $this->call('forgetConnections');
    }

    /** Clients get these bytes in place of each reply. */
    public function replaceReplies(string $bytes): void
    {
        $this->call('replaceReplies', $bytes);
    }

    /** Ends every fault. */
    public function heal(): void
    {
        $this->call('heal');
    }

    /**
     * Connections so far and now; reads from clients and from the server; reads not yet passed on.
     *
     * @return array{connections: int, open: int, requests: int, replies: int, queued: int}
     */
    public function counts(): array
    {
        return $this->call('counts');
    }

    private function call(string $method, mixed ...$arguments): mixed
    {
        $this->peer->tell([$method, $arguments]);
        return $this->peer->hear();
    }
}
