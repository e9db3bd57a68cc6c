<?php

declare(strict_types=1);

namespace DistLock\Laravel;

use DistLock\Lock;
use DistLock\LockException;
use DistLock\LostException;
use DistLock\Support\Limits;
use DistLock\Support\LockSource;
use DistLock\Support\SessionIds;
use DistLock\TimeoutException;
use DistLock\UnsupportedException;
use Illuminate\Cache\Lock as LaravelLock;
use Illuminate\Contracts\Cache\LockTimeoutException;
use Illuminate\Database\Connection;

/**
 * Laravel's lock, with its owner as the token.
 *
 * Unique jobs and the scheduler lock on throw-away objects and release in other processes, or never.
 * So a hold is detached at once, unless a callback shows where it ends or a transaction may yet undo it.
 *
 * Without a callback, 0 seconds means no expiry, except in a database store, whose lock_timeout applies. On Memcached,
 * so does a time of 30 days or more. A callback may release its own lock early, but a release by another process is a
 * loss.
 */
final class DistLockLock extends LaravelLock
{
    /** A shorter lease could end before its reply comes. It becomes one second, which is Laravel's unit. */
    public const SHORTEST_LEASE = 0.1;

    /** @var array<string, Lock> The holds of the callbacks under way, by id(). Any object may release one. */
    private static array $running = [];

    private readonly Owner $identity;

    private readonly string $prefix;

    private readonly string $key;

    private ?float $retryInterval = null;

    /** While this lives, the extension takes the hold back from a server that has forgotten it. */
    private ?Lock $attached = null;

    /** Since its callback began, this object has acquired without one. The callback's end releases that too. */
    private bool $isTakenAgain = false;

    /** @param ?Connection $database the connection whose transactions a lock without a callback takes part in */
    public function __construct(
        private readonly LockSource $source,
        string $name,
        float $seconds,
        #[\SensitiveParameter] ?string $owner,
        private readonly ?string $connectionName = null,
        private readonly ?float $longestSeconds = null,
        private readonly ?Connection $database = null,
    ) {
        parent::__construct($name, $seconds, '');
        $this->identity = new Owner($owner);
        // The name has Laravel's prefixes. One from php.ini would part it from Laravel's own locks.
        // Events and statistics leave the prefix out, so a session's ID goes there.
        $cut = SessionIds::isIn($name) ? -SessionIds::SHOWN_CHARACTERS : 0;
        [$this->prefix, $this->key] = Limits::prefixAndKey(substr($name, 0, $cut), substr($name, $cut));
    }

    /** @internal For a process that is about to be killed, and so runs none of those callbacks any further. */
    public static function releaseRunning(): void
    {
        foreach (array_reverse(self::$running) as $lock) {
            try {
                $lock->unlock();
            } catch (LockException) {
                // Its lease ends soon, and an exception would keep the worker from stopping.
                continue;
            }
        }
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
        if (is_callable($callback)) {
            $timedOut = fn (TimeoutException $cause): bool => throw new LockTimeoutException($cause->getMessage());
            return $this->run($callback, $wait, $timedOut);
        }
        return $this->acquireDetached($wait)
            || throw new LockTimeoutException("{$this->label()} was not acquired in $wait s.");
    }

    public function release(): bool
    {
        try {
            return $this->releaseOwn();
        } catch (LostException) {
            return false;
        }
    }

    public function forceRelease(): void
    {
        [$running, $this->attached] = [$this->running(), null];
        // Without leases nobody else can hold it too, and no hold can be broken from outside.
        $running !== null && !$this->source->hasLeases() ? $running->unlock() : $this->newLock()->forceUnlock();
        unset(self::$running[$this->id()]);
    }

    public function refresh(mixed $seconds = null): bool
    {
        $seconds = (float) ($seconds ?? $this->seconds);
        try {
            $this->ownUncommitted()?->detach();
        } catch (LostException) {
            return false;
        }
        return $this->ownRunning()?->extend($this->renewedLease($seconds))
            ?? $this->attach()?->extend($this->lease($seconds) ?? $this->longestLease())
            ?? false;
    }

    public function owner(): string
    {
        return $this->identity->reveal();
    }

    public function isOwnedBy(#[\SensitiveParameter] mixed $owner): bool
    {
        return $this->getCurrentOwner() === (is_string($owner) ? Limits::token($owner) : $owner);
    }

    public function isOwnedByCurrentProcess(): bool
    {
        return $this->identity->token() !== null && $this->getCurrentOwner() === $this->identity->token();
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
                "{$this->label()} must be able to outlive this request, which needs Redis, Memcached, etcd or a"
                . ' SQL table. On this backend, give get() or block() a callback.',
            );
        }
        $lease = $this->lease($this->seconds) ?? $this->longestLease();
        $isUncommitted = $this->database?->transactionLevel() > 0;
        $first = $isUncommitted ? min($lease, $this->source->defaultLease()) : $lease;
        $lock = $this->lockToTake(ttl: $first, renew: $first < $lease);
        if (!($wait === null ? $lock->tryLock() : $lock->lock($wait))) {
            return false;
        }
        $this->identity->adopt($token = $isUncommitted ? $lock->token() : $lock->disown());
        if ($isUncommitted) {
            Transactions::add(new UncommittedHold($this->id(), (string) $token, $this->database, $lock, $lease));
        }
        [$this->isTakenAgain, $this->attached] = [true, $isUncommitted ? null : $lock];
        return true;
    }

    private function run(callable $callback, float $wait, \Closure $ifBusy): mixed
    {
        $lock = $this->lockToTake(ttl: $this->renewedLease($this->seconds), renew: true);
        $id = $this->id();
        $began = $ended = false;
        try {
            return $lock->synchronized(function (Lock $held) use ($callback, $id, &$began, &$ended): mixed {
                [$began, $this->isTakenAgain] = [true, false];
                $this->identity->adopt($held->token());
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
            }
            if ($began && $this->isTakenAgain) {
                $this->release();
            }
        }
    }

    private function releaseOwn(): bool
    {
        if (self::$running !== [] && ($running = $this->ownRunning()) !== null) {
            // A hold that was lost stays listed, so that the end of its callback reports it.
            if (!$running->unlock()) {
                return false;
            }
            unset(self::$running[$this->id()]);
            return true;
        }
        if ($this->database !== null && ($uncommitted = $this->ownUncommitted()) !== null) {
            Transactions::forget($uncommitted);
            return $uncommitted->release();
        }
        [$token, $this->attached] = [$this->identity->token(), null];
        return $token !== null && $this->source->hasLeases() && $this->newLock()->unlockByToken($token);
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
        return $lock?->token() === $this->identity->token() ? $lock : null;
    }

    private function ownUncommitted(): ?UncommittedHold
    {
        $hold = $this->database === null ? null : Transactions::find($this->id());
        return $hold?->token === $this->identity->token() ? $hold : null;
    }

    private function label(): string
    {
        return 'Lock [' . SessionIds::hideInName($this->name) . ']';
    }

    private function id(): string
    {
        return $this->source->id() . $this->name;
    }

    /** Null where Laravel sets no expiry. */
    private function lease(float $seconds): ?float
    {
        return $seconds > 0 ? $this->source->storableLease($seconds < self::SHORTEST_LEASE ? 1.0 : $seconds) : null;
    }

    /** A renewed lease only says how long a killed process keeps the lock, so a long one serves nobody. */
    private function renewedLease(float $seconds): ?float
    {
        $lease = $this->lease($seconds);
        return $lease !== null && $lease < $this->source->defaultLease() ? $lease : null;
    }

    private function longestLease(): float
    {
        return $this->lease($this->longestSeconds ?? 0.0) ?? INF;
    }

    private function attach(): ?Lock
    {
        $token = $this->identity->token();
        if ($token === null || !$this->source->hasLeases()) {
            return null;
        }
        $lock = $this->newLock();
        return $this->attached = $lock->resume($token, keepToken: true) ? $lock : null;
    }

    private function lockToTake(?float $ttl, bool $renew): Lock
    {
        Transactions::releaseRolledBack();
        // Without leases the extension makes no token, and a release from inside the callback needs one.
        $token = $this->source->hasLeases() ? $this->identity->nextToken() : Limits::token($this->owner());
        return $this->newLock(['ttl' => $ttl, 'renew' => $renew, 'token' => $token]);
    }

    /** @param array<string, mixed> $options */
    private function newLock(array $options = []): Lock
    {
        $options += ['prefix' => $this->prefix, 'retryInterval' => $this->retryInterval];
        return $this->source->makeFitted($this->key, $options);
    }
}
