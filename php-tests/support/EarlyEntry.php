<?php

declare(strict_types=1);

namespace DistLock\Harness;

use DistLock\Lock;

/** A holder of "key" in this process, and a waiter in another whose requests can be kept from Redis. */
final class EarlyEntry
{
    public readonly RedisServer $redis;

    public readonly Proxy $proxy;

    public readonly RedisQueue $queue;

    public readonly Lock $holder;

    public RemoteLock $waiter;

    private readonly Backend $proxied;

    public function __construct()
    {
        $this->redis = new RedisServer();
        $backend = new Backend('redis', [$this->redis->url()], [$this->redis]);
        $this->proxied = $backend->proxied();
        $this->proxy = $this->proxied->proxies[0];
        $this->queue = new RedisQueue($this->redis, 'key');
        $this->holder = $backend->lock('key');
        $this->newWaiter();
    }

    /** It looks only twice a second. */
    public function newWaiter(mixed ...$options): void
    {
        $this->waiter = $this->proxied->remoteLock('key', ...$options, retryInterval: 3600);
    }

    /** Gives the waiter the record of short holds that it needs to enter early. */
    public function holdBriefly(): void
    {
        $this->waiter->peer->run(function (PeerContext $context): void {
            for ($hold = 0; $hold < 18; $hold++) {
                $context->lock->lock();
                $context->lock->unlock();
            }
        });
    }

    public function queueUp(string $method = 'lock'): void
    {
        $this->holder->lock();
        $this->queue->join($this->waiter, $method);
    }

    /** Whether the waiter enters although its claim cannot reach the server. If so, that stays held back. */
    public function handOver(?\Closure $beforeRelease = null, string $method = 'lock'): bool
    {
        $this->queueUp($method);
        $this->proxy->holdRequests();
        $beforeRelease && $beforeRelease();
        $this->holder->unlock();
        $isEarly = !$this->waiter->peer->staysBusy(0.15);
        $isEarly || $this->proxy->heal();
        Expect::true($this->waiter->result());
        $isEarly || $this->waiter->unlock();
        return $isEarly;
    }

    /**
     * Runs $check on a waiter that has entered early. On a busy machine the grant can run out under it,
     * so a check that fails after a slow start is run again.
     */
    public function afterEntry(string $what, \Closure $check, ?\Closure $beforeRelease = null): void
    {
        Clock::until(function () use ($what, $check, $beforeRelease): bool {
            $this->holdBriefly();
            $started = Clock::now();
            if (!$this->handOver($beforeRelease)) {
                return false;
            }
            $healedAt = INF;
            try {
                $check(function () use (&$healedAt): void {
                    $this->proxy->heal();
                    $healedAt = Clock::now();
                });
                return true;
            } catch (\Throwable $failure) {
                return $healedAt !== INF && $healedAt - $started > 0.5
                    ? false
                    : throw new \RuntimeException("$what: {$failure->getMessage()}");
            } finally {
                $this->proxy->heal();
                $this->waiter->unlock();
                $this->redis->wipe();
            }
        }, "an early entry: $what");
    }
}
