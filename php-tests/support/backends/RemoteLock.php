<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** A lock object in another process. It has the lock's methods, which wait for their answer. */
final class RemoteLock
{
    public readonly Peer $peer;

    public readonly Process $process;

    /** @param array<string, mixed> $options */
    public function __construct(Backend $backend, string $key, array $options = [])
    {
        $this->peer = new Peer($backend->ini);
        $this->process = $this->peer->process;
        $this->peer->run(function (PeerContext $context) use ($backend, $key, $options): void {
            $context->lock = $backend->lock($key, ...$options);
        });
    }

    /** @param array<mixed> $arguments */
    public function __call(string $method, array $arguments): mixed
    {
        $this->begin($method, ...$arguments);
        return $this->result();
    }

    /** Starts a call that may block; result() waits for it. */
    public function begin(string $method, mixed ...$arguments): void
    {
        $this->peer->begin(fn (PeerContext $context) => $context->lock->$method(...$arguments));
    }

    /** Starts a call that must wait, and returns once it does. */
    public function beginWait(string $method, mixed ...$arguments): void
    {
        $this->begin($method, ...$arguments);
        $this->peer->awaitWait();
    }

    public function result(?float $within = null): mixed
    {
        return $this->peer->result($within);
    }
}
