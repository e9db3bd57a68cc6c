<?php

declare(strict_types=1);

namespace DistLock\Laravel;

use DistLock\Lock;
use DistLock\LostException;
use DistLock\Support\Limits;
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
    /** A shorter lease could end before its reply comes. It becomes one second, which is Laravel's unit. */
    private const SHORTEST_LEASE = 0.1;

    /** @var array<string, Lock> The holds of the callbacks under way, by id(). Any object may release one. */
    private static array $running = [];

    private ?float $retryInterval = null;

    /** Since its callback began, this object has acquired without one. The callback's end releases that too. */
    private bool $isTakenAgain = false;

    public function __construct(
        private readonly LockSource $source,
        string $name,
        float $seconds,
        ?string $owner,
        private readonly ?string $connectionName = null,
        private readonly ?float $longestSeconds = null,
    ) {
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
        $wait = min(max(0.0, (float) $seconds), Limits::LONGEST_SECONDS);
        $timedOut = fn (?TimeoutException $cause = null): bool => throw new LockTimeoutException(
            $cause?->getMessage() ?? "Lock [$this->name] was not acquired in $wait s.",
        );
        return is_callable($callback)
            ? $this->run($callback, $wait, $timedOut)
            : $this->acquireDetached($wait) || $timedOut();
    }

    public function release(): bool
    {
        $running = $this->ownRunning();
        if ($running === null) {
            return $this->source->hasLeases() && $this->newLock()->unlockByToken($this->token());
        }
        unset(self::$running[$this->id()]);
        return $running->unlock();
    }

    public function forceRelease(): void
    {
        $running = $this->running();
        // Without leases nobody else can hold it too, and no hold can be broken from outside.
        $running !== null && !$this->source->hasLeases() ? $running->unlock() : $this->newLock()->forceUnlock();
        unset(self::$running[$this->id()]);
    }

    public function refresh(mixed $seconds = null): bool
    {
        $lease = $this->lease((float) ($seconds ?? $this->seconds));
        return $this->ownRunning()?->extend($lease)
            ?? $this->attach()?->extend($lease ?? $this->longestLease())
            ?? false;
    }

    public function isOwnedBy(mixed $owner): bool
    {
        return $this->getCurrentOwner() === (is_string($owner) ? Limits::token($owner) : $owner);
    }

    public function isOwnedByCurrentProcess(): bool
    {
        return $this->isOwnedBy($this->owner);
    }

    /** The Redis or database connection whose server has the lock; null if the store has a URL of its own. */
    public function getConnectionName(): ?string
    {
        return $this->connectionName;
    }

    /** Matters only where no wake-up comes. */
    public function betweenBlockedAttemptsSleepFor(mixed $milliseconds): static
    {
        $this->retryInterval = min(max(1, (float) $milliseconds) / 1000, Limits::LONGEST_SECONDS);
        return $this;
    }

    /** Null if free; empty if the holder left no token. */
    protected function getCurrentOwner(): ?string
    {
        $running = $this->running();
        if ($running?->isHeld()) {
            return $running->token();
        }
        $holder = $this->newLock()->holder();
        return $holder === null ? null : $holder->token ?? '';
    }

    private function acquireDetached(?float $wait): bool
    {
        if (!$this->source->hasLeases()) {
            throw new UnsupportedException(
                "Lock [$this->name] must be able to outlive this request, which needs Redis, Memcached, etcd or a"
                . ' SQL table. On this backend, give get() or block() a callback.',
            );
        }
        $lock = $this->newLock(ttl: $this->lease($this->seconds) ?? $this->longestLease(), renew: false, token: $this->token());
        if (!($wait === null ? $lock->tryLock() : $lock->lock($wait))) {
            return false;
        }
        $lock->disown();
        $this->isTakenAgain = true;
        return true;
    }

    private function run(callable $callback, float $wait, \Closure $ifBusy): mixed
    {
        $lock = $this->newLock(ttl: $this->lease($this->seconds), renew: true, token: $this->token());
        $id = $this->id();
        $began = $ended = false;
        try {
            return $lock->synchronized(function (Lock $held) use ($callback, $id, &$began, &$ended): mixed {
                [$began, $this->isTakenAgain] = [true, false];
                self::$running[$id] = $held;
                $result = $callback();
                $ended = true;
                return $result;
            }, $wait);
        } catch (TimeoutException $timeout) {
            return $began ? throw $timeout : $ifBusy($timeout);
        } catch (LostException $loss) {
            // A callback may release its own lock early.
            return $ended && (self::$running[$id] ?? null) !== $lock ? $loss->getResult() : throw $loss;
        } finally {
            if ((self::$running[$id] ?? null) === $lock) {
                unset(self::$running[$id]);
            } elseif ($began && $this->isTakenAgain) {
                $this->release();
            }
        }
    }

    /** The hold of a callback under way in this process, whoever owns it. A forked child has none. */
    private function running(): ?Lock
    {
        $lock = self::$running[$this->id()] ?? null;
        return $lock?->holdCount() > 0 ? $lock : null;
    }

    private function ownRunning(): ?Lock
    {
        $lock = $this->running();
        return $lock?->token() === $this->token() ? $lock : null;
    }

    private function id(): string
    {
        return $this->source->id() . $this->name;
    }

    private function token(): string
    {
        return Limits::token($this->owner);
    }

    /** Null where Laravel sets no expiry. */
    private function lease(float $seconds): ?float
    {
        return $seconds > 0 ? $this->source->storableLease($seconds < self::SHORTEST_LEASE ? 1.0 : $seconds) : null;
    }

    private function longestLease(): float
    {
        return $this->lease($this->longestSeconds ?? 0.0) ?? INF;
    }

    private function attach(): ?Lock
    {
        if (!$this->source->hasLeases()) {
            return null;
        }
        $lock = $this->newLock();
        return $lock->resume($this->token(), keepToken: true) ? $lock : null;
    }

    private function newLock(mixed ...$options): Lock
    {
        // The name has Laravel's prefixes. One from php.ini would part it from Laravel's own locks.
        return $this->source->make($this->name, ...$options, prefix: '', retryInterval: $this->retryInterval);
    }
}
