<?php

declare(strict_types=1);

namespace DistLock\Harness\Fake;

use DistLock\Lock;

/** Takes the place of RemoteLock and its Peer. A call that was begun is made when the test asks how it went. */
final class FakeRemoteLock
{
    public readonly self $peer;

    /** @var \Closure(): mixed */
    private \Closure $outcome;

    private string $method;

    public function __construct(private ?Lock $lock)
    {
        $this->peer = $this;
    }

    /** @param array<mixed> $arguments */
    public function __call(string $method, array $arguments): mixed
    {
        return $this->lock->$method(...$arguments);
    }

    public function begin(string $method, mixed ...$arguments): void
    {
        [$this->method, $this->outcome] = [$method, fn () => $this->lock->$method(...$arguments)];
    }

    public function beginWait(string $method, mixed ...$arguments): void
    {
        $this->begin($method, ...$arguments);
        $this->staysBusy(0) || throw new \AssertionError("$method() did not have to wait");
    }

    public function staysBusy(float $seconds): bool
    {
        return !$this->lock->{$this->method}($seconds);
    }

    public function result(): mixed
    {
        return ($this->outcome)();
    }

    public function finish(): int
    {
        $this->lock = null;
        return 0;
    }
}
