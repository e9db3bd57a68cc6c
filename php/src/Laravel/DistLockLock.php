<?php

declare(strict_types=1);

namespace DistLock\Laravel;

use DistLock\Lock;
use DistLock\LostException;
use DistLock\Support\LockSource;
use DistLock\TimeoutException;
use DistLock\UnsupportedException;
use Illuminate\Cache\Lock as LaravelLock;
use Illuminate\Contracts\Cache\LockTimeoutException;

/**
 * Laravel's lock, with its owner as the token.
 *
 * Unique jobs and the scheduler lock on throw-away objects and release in other processes, or never.
 * So a hold is detached at once, unless a callback shows where it ends.
 */
final class DistLockLock extends LaravelLock
{
    /** The hold of the callback under way. */
    private ?Lock $running = null;

    private ?float $retryInterval = null;

    public function __construct(private readonly LockSource $source, string $name, float $seconds, ?string $owner)
    {
        parent::__construct($name, $seconds, $owner);
    }

    public function acquire(): bool
    {
        return $this->acquireDetached(null);
    }

    public function get(mixed $callback = null): mixed
    {
        return is_callable($callback) ? $this->run($callback, 0.0, fn (): bool => false) : $this->acquire();
    }

    public function block(mixed $seconds, mixed $callback = null): mixed
    {
        $wait = max(0.0, (float) $seconds);
        $timedOut = fn (?TimeoutException $cause = null): bool => throw new LockTimeoutException(
            $cause?->getMessage() ?? "Lock [$this->name] was not acquired in $wait s.",
        );
        return is_callable($callback)
            ? $this->run($callback, $wait, $timedOut)
            : $this->acquireDetached($wait) || $timedOut();
    }

    public function release(): bool
    {
        $lock = $this->running ?? $this->attach();
        $this->running = null;
        return $lock?->unlock() ?? false;
    }

    public function forceRelease(): void
    {
        ($this->running ?? $this->newLock())->forceUnlock();
        $this->running = null;
    }

    public function refresh(mixed $seconds = null): bool
    {
        $seconds = (float) ($seconds ?? $this->seconds);
        return $this->running !== null
            ? $this->running->extend($seconds > 0 ? $seconds : null)
            : $this->attach()?->extend($seconds > 0 ? $seconds : INF) ?? false;
    }

    /** Matters only where no wake-up comes. */
    public function betweenBlockedAttemptsSleepFor(mixed $milliseconds): static
    {
        $this->retryInterval = max(1, $milliseconds) / 1000;
        return $this;
    }

    /** Null if free; empty if the holder left no token. */
    protected function getCurrentOwner(): ?string
    {
        if ($this->running?->isHeld()) {
            return $this->owner;
        }
        $holder = $this->newLock()->holder();
        return $holder === null ? null : $holder->token ?? '';
    }

    private function acquireDetached(?float $wait): bool
    {
        if (!$this->source->hasLeases()) {
            throw new UnsupportedException(
                "Lock [$this->name] must be able to outlive this request, which needs Redis, Memcached or a MySQL"
                . ' table. On this backend, give get() or block() a callback.',
            );
        }
        $lock = $this->newLock(ttl: $this->seconds > 0 ? $this->seconds : INF, token: $this->owner);
        if (!($wait === null ? $lock->tryLock() : $lock->lock($wait))) {
            return false;
        }
        $lock->detach();
        return true;
    }

    private function run(callable $callback, float $wait, \Closure $ifBusy): mixed
    {
        $lock = $this->newLock(ttl: $this->seconds > 0 ? $this->seconds : null, renew: true, token: $this->owner);
        $began = $ended = false;
        try {
            return $lock->synchronized(function (Lock $held) use ($callback, &$began, &$ended): mixed {
                $began = true;
                $this->running = $held;
                $result = $callback();
                $ended = true;
                return $result;
            }, $wait);
        } catch (TimeoutException $timeout) {
            return $began ? throw $timeout : $ifBusy($timeout);
        } catch (LostException $loss) {
            // A callback may release its own lock early.
            return $ended && $this->running !== $lock ? $loss->getResult() : throw $loss;
        } finally {
            if ($this->running === $lock) {
                $this->running = null;
            }
        }
    }

    private function attach(): ?Lock
    {
        if ($this->owner === '' || !$this->source->hasLeases()) {
            return null;
        }
        $lock = $this->newLock();
        return $lock->resume($this->owner, keepToken: true) ? $lock : null;
    }

    private function newLock(mixed ...$options): Lock
    {
        // The name has Laravel's prefixes. One from php.ini would part it from Laravel's own locks.
        return $this->source->make($this->name, ...$options, prefix: '', retryInterval: $this->retryInterval);
    }
}
