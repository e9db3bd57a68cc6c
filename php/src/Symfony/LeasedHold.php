<?php

declare(strict_types=1);

namespace DistLock\Symfony;

use DistLock\Lock;
use DistLock\Support\LockSource;
use Symfony\Component\Lock\Key;

/**
 * A hold that belongs to its token. It ends by release or by its lease, never with an object or a
 * request, since a store cannot see whether Symfony was given autoRelease: false.
 *
 * @internal
 */
final class LeasedHold implements Hold
{
    /** Finite, because a wait for this thread's own lease does end, and is no deadlock. */
    private const ENDLESS_WAIT = 10 * 365 * 86400.0;

    /** How soon after an acquire a refresh counts as a part of it. */
    private const SAME_CALL = 0.05;

    private readonly int $pid;

    private ?string $token;

    /** Kept, so that a release after a check or a refresh is one request. */
    private ?Lock $attached = null;

    /** When the lease began, until the first refresh. */
    private ?float $acquiredAt = null;

    public function __construct(
        private readonly LockSource $source,
        private readonly string $name,
        private readonly float $initialTtl,
        ?string $token,
    ) {
        $this->token = $token;
        $this->pid = getmypid();
    }

    /** A forked child must not release its parent's lock when it exits. */
    public function isInherited(): bool
    {
        return $this->pid !== getmypid();
    }

    public function acquire(Key $key, bool $shared, ?float $wait): bool
    {
        $wait = min($wait ?? INF, self::ENDLESS_WAIT);
        $lock = $this->confirm();
        $this->attached = null;
        if (!Acquisition::run($this->source, $lock ??= $this->newLock(), $shared, $wait)) {
            return false;
        }
        $this->acquiredAt = microtime(true);
        $key->reduceLifetime($this->initialTtl);
        $this->token = $lock->detach($this->initialTtl);
        $key->setState(DistLockStore::class, $this->token);
        return true;
    }

    public function confirm(): ?Lock
    {
        // Always a new object: a copy of the Key may have extended or changed the hold.
        $this->attached = null;
        if ($this->token !== null && ($lock = $this->newLock())->resume($this->token, keepToken: true)) {
            $this->attached = $lock;
        }
        return $this->attached;
    }

    public function refresh(Key $key, float $ttl): bool
    {
        $age = microtime(true) - ($this->acquiredAt ?? 0.0);
        $this->acquiredAt = null;
        // Symfony follows each acquire with a refresh, mostly to the lease that it has just got.
        if ($ttl === $this->initialTtl && $age >= 0 && $age < min(self::SAME_CALL, $ttl / 10)) {
            $key->reduceLifetime($ttl - $age);
            return true;
        }
        $key->reduceLifetime($ttl);
        return $this->confirm()?->extend($ttl) ?? false;
    }

    public function release(): void
    {
        $lock = $this->attached?->remaining() === 0.0 ? null : $this->attached;
        $this->attached = $this->acquiredAt = null;
        ($lock ?? $this->confirm())?->unlock();
        $this->attached = $this->token = null;
    }

    private function newLock(): Lock
    {
        return $this->source->make($this->name, ttl: $this->initialTtl);
    }
}
