<?php

declare(strict_types=1);

namespace DistLock\Harness;

/**
 * An HTTP proxy in front of a real etcd member, which mistreats the requests that match a pattern. Each fault
 * replaces the one before, and is in force when its method returns. It refuses watches, so waiters poll.
 */
final class EtcdProxy
{
    public const PUT = '/request_put/';

    public const DELETE = '/delete_?range/';

    public const TIMED_OUT = [504, 'the proxy timed out'];

    public const FULL = [429, '{"message":"etcdserver: mvcc: database space exceeded","code":8}'];

    public readonly Backend $backend;

    private readonly Peer $peer;

    public function __construct(EtcdNamespace $store)
    {
        [$port, $member] = [Port::reserve(), $store->port];
        $this->peer = new Peer(environment: ['DISTLOCK_NO_VALGRIND' => '1']);
        $this->peer->begin(fn (PeerContext $context) => (new EtcdRelay($member, $context))->serve($port));
        $this->peer->hear();
        $this->backend = new Backend('etcd', [(new EtcdNamespace([$port], $store->path))->url()], [$store]);
    }

    /** etcd runs them twice, and the client gets the second reply. */
    public function double(string $pattern): void
    {
        $this->call('setFault', $pattern, 2, null, PHP_INT_MAX);
    }

    /** They pass as usual, and run again at replay(). */
    public function copy(string $pattern): void
    {
        $this->call('setFault', $pattern, 1, null, PHP_INT_MAX);
    }

    /**
     * They run only at replay().
     *
     * @param array{int, string} $reply the status and the body that the client gets
     */
    public function holdBack(string $pattern, array $reply = self::TIMED_OUT, int $times = PHP_INT_MAX): void
    {
        $this->call('setFault', $pattern, 0, $reply, $times);
    }

    /** @param array{int, string} $reply the status and the body that the client gets after etcd has run them */
    public function replaceReply(string $pattern, array $reply = self::TIMED_OUT, int $times = PHP_INT_MAX): void
    {
        $this->call('setFault', $pattern, 1, $reply, $times);
    }

    /** Runs $before, and then $meanwhile while the first matching request waits in the proxy. */
    public function interpose(string $pattern, callable $before, callable $meanwhile): void
    {
        $this->call('pauseAt', $pattern);
        $before();
        $this->peer->hear();
        $meanwhile();
        $this->peer->tell(null);
    }

    public function heal(): void
    {
        $this->call('heal');
    }

    /** Ends the fault, and sends etcd the requests that it met. Returns how many those are. */
    public function replay(): int
    {
        return $this->call('replay');
    }

    private function call(string $method, mixed ...$arguments): mixed
    {
        $this->peer->tell([$method, $arguments]);
        return $this->peer->hear();
    }
}
