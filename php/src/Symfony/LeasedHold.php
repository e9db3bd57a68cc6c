<?php

declare(strict_types=1);

namespace DistLock\Symfony;

use DistLock\DeadlockException;
use DistLock\Lock;
use DistLock\LostException;
use DistLock\Support\Limits;
use DistLock\Support\LockSource;
use Symfony\Component\Lock\Exception\LockExpiredException;
use Symfony\Component\Lock\Key;

/**
 * A hold that belongs to its token. It ends by release or by its lease, never with an object or a
 * request, since a store cannot see whether Symfony was given autoRelease: false.
 *
 * @internal
 */
final class LeasedHold implements Hold
{
    /** A shorter lease could end before its reply comes. The Key still expires when Symfony says. */
    private const SHORTEST_LEASE = 0.05;

    /** How soon after an acquire a refresh counts as a part of it. */
    private const SAME_CALL = 0.05;

    private readonly int $pid;

    private ?string $token = null;

    /** Kept, so that the hold outlives a restart of its server, and a release is one request. */
    private ?Lock $attached = null;

    /** When the lease began, until the first refresh. */
    private ?float $acquiredAt = null;

    /** @param list<string> $candidates the tokens that the Key came with, of which one may be this server's */
    public function __construct(
        private readonly LockSource $source,
        private readonly string $name,
        private readonly float $initialTtl,
        private array $candidates,
    ) {
        $this->pid = getmypid();
    }

    /** A forked child must not release its parent's lock when it exits. */
    public function isInherited(): bool
    {
        return $this->pid !== getmypid();
    }

    public function acquire(Key $key, bool $shared, ?float $wait): bool
    {
        $lock = $this->confirm();
        $this->attached = null;
        [$isNew, $started] = [$lock === null, microtime(true)];
        if (!$this->take($lock ??= $this->newLock(), $shared, $wait)) {
            return false;
        }
        [$age, $former, $this->candidates] = [microtime(true) - $started, $this->token, []];
        if ($isNew && $this->isFresh($age)) {
            [$this->acquiredAt, $this->token, $this->attached] = [$started, $lock->disown(), $lock];
            $key->reduceLifetime($this->initialTtl - $age);
        } else {
            $this->acquiredAt = microtime(true);
            $key->reduceLifetime($this->initialTtl);
            $this->token = $lock->detach($this->initialTtl);
            $this->confirm();
        }
        KeyTokens::replace($key, $former, $this->token);
        return true;
    }

    public function confirm(): ?Lock
    {
        // Always a new object: a copy of the Key may have extended or changed the hold.
        $this->attached = null;
        foreach ($this->token === null ? $this->candidates : [$this->token] as $token) {
            if (($lock = $this->newLock())->resume($token, keepToken: true)) {
                [$this->token, $this->attached] = [$token, $lock];
                break;
            }
        }
        return $this->attached;
    }

    public function refresh(Key $key, float $ttl): bool
    {
        $age = microtime(true) - ($this->acquiredAt ?? 0.0);
        $this->acquiredAt = null;
        // Symfony follows each acquire with a refresh, mostly to the lease that it has just got.
        if ($ttl === $this->initialTtl && $this->isFresh($age)) {
            $key->reduceLifetime($ttl - $age);
            return true;
        }
        $lease = $this->source->storableLease($ttl > self::SHORTEST_LEASE ? $ttl : self::SHORTEST_LEASE);
        $key->reduceLifetime($ttl > 0 ? min($ttl, $lease) : 0.0);
        $lock = ($this->isFresh($age) ? $this->attached : null) ?? $this->confirm();
        if ($lock === null) {
            return false;
        }
        $isExtended = !$key->isExpired() && $lock->extend($lease);
        if ($key->isExpired()) {
            $this->release($key);
            throw new LockExpiredException("The TTL of the \"$key\" lock ran out before it was stored.");
        }
        return $isExtended;
    }

    public function release(Key $key): void
    {
        // A copy of the Key may have extended the lease that the attached object knows.
        $lock = $key->isExpired() ? null : $this->attached;
        $this->attached = $this->acquiredAt = null;
        self::unlock($lock) || self::unlock($this->confirm());
        KeyTokens::replace($key, $this->token, null);
        [$this->attached, $this->token, $this->candidates] = [null, null, []];
    }

    private static function unlock(?Lock $lock): bool
    {
        try {
            return $lock?->unlock() ?? false;
        } catch (LostException) {
            // To Symfony, a lock that has expired is released already.
            return false;
        }
    }

    private function take(Lock $lock, bool $shared, ?float $wait): bool
    {
        try {
            return Acquisition::run($this->source, $lock, $shared, $wait);
        } catch (DeadlockException) {
            // A wait for this thread's own lease does end. A limit tells the extension so.
            return Acquisition::run($this->source, $lock, $shared, Limits::LONGEST_SECONDS);
        }
    }

    /** Whether a first lease of this age is as good as one that starts now. */
    private function isFresh(float $age): bool
    {
        return $age >= 0 && $age < min(self::SAME_CALL, $this->initialTtl / 10);
    }

    private function newLock(): Lock
    {
        return $this->source->make($this->name, ttl: $this->initialTtl, renew: false);
    }
}
