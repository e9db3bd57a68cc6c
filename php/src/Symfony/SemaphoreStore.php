<?php

declare(strict_types=1);

namespace DistLock\Symfony;

use DistLock\Lock;
use DistLock\LostException;
use DistLock\Support\LockSource;
use Symfony\Component\Semaphore\Exception\InvalidArgumentException;
use Symfony\Component\Semaphore\Exception\SemaphoreAcquiringException;
use Symfony\Component\Semaphore\Exception\SemaphoreExpiredException;
use Symfony\Component\Semaphore\Key;
use Symfony\Component\Semaphore\PersistingStoreInterface;

/** A store for Symfony's Semaphore, on any backend that has permits. A Key holds as many permits as its weight. */
final class SemaphoreStore implements PersistingStoreInterface
{
    /** A shorter lease could end before its reply comes. */
    private const SHORTEST_LEASE = 0.05;

    /** How long a caller that was killed while it gathered its permits keeps the next from gathering. */
    private const GATHERING_SECONDS = 5.0;

    /** @var array<string, Lock> by token: holds without a lease, which must outlast their Key and their store */
    private static array $unreleased = [];

    private readonly LockSource $source;

    /** @var \WeakMap<Key, list<Lock>> a hold is reclaimed after a restart of the server only while its object lives */
    private \WeakMap $attached;

    /**
     * @param string|list<string> $url as for Lock::for(), or a DSN of Symfony's
     * @param ?string $prefix by default distlock.prefix if that is set, and otherwise none
     */
    public function __construct(#[\SensitiveParameter] string|array $url, ?string $prefix = null)
    {
        [$url, $options] = Dsn::translate($url, Dsn::prefixed('', $prefix === null ? [] : ['prefix' => $prefix]));
        $this->source = new LockSource($url, $options);
        $this->attached = new \WeakMap();
        if ($this->source->isAvailable()) {
            // Reports a bad URL, or a backend without permits, now.
            $this->source->make('probe', permits: 2);
        }
    }

    public function save(Key $key, float $ttlInSecond): void
    {
        $lease = $this->lease($ttlInSecond);
        if ($this->extend($key, $lease)) {
            return;
        }
        $this->delete($key);
        // Two callers that each gathered a part of their weight would both fail.
        $gate = $key->getWeight() === 1
            ? null
            : $this->source->make("semaphore-gate:$key", ttl: self::GATHERING_SECONDS, maxWaiters: PHP_INT_MAX);
        $permits = [];
        try {
            $mayGather = $gate?->lock(2 * self::GATHERING_SECONDS) ?? true;
            while ($mayGather && count($permits) < $key->getWeight()) {
                $permit = $this->newPermit($key, $lease);
                if (!$permit->tryLock()) {
                    break;
                }
                $permits[] = $permit;
            }
            if (count($permits) < $key->getWeight()) {
                throw new SemaphoreAcquiringException($key, 'too few of its permits are free');
            }
            $key->setState(self::class, array_map($this->keep(...), $permits));
            [$this->attached[$key], $permits] = [$permits, []];
        } finally {
            array_map(self::release(...), $gate === null ? $permits : [...$permits, $gate]);
        }
    }

    public function putOffExpiration(Key $key, float $ttlInSecond): void
    {
        if (!$this->extend($key, $this->lease($ttlInSecond))) {
            $this->delete($key);
            // The component's tests ask every store for these words.
            throw new SemaphoreExpiredException($key, 'the script returns a positive number');
        }
    }

    public function exists(Key $key): bool
    {
        return count($this->heldPermits($key)) === $key->getWeight();
    }

    public function delete(Key $key): void
    {
        array_map(self::release(...), $this->heldPermits($key));
        self::$unreleased = array_diff_key(self::$unreleased, array_flip(self::tokens($key)));
        $key->removeState(self::class);
        $this->attached->offsetUnset($key);
    }

    private function extend(Key $key, float $lease): bool
    {
        $extended = array_filter($this->heldPermits($key), static fn (Lock $permit): bool => $permit->extend($lease));
        return count($extended) === $key->getWeight();
    }

    /**
     * It asks the server each time, since a copy of the Key may have extended or released them.
     *
     * @return list<Lock>
     */
    private function heldPermits(Key $key): array
    {
        $held = [];
        foreach (self::tokens($key) as $token) {
            $permit = self::$unreleased[$token] ?? $this->newPermit($key, null);
            if ($this->source->hasLeases() ? $permit->resume($token, keepToken: true) : $permit->isHeld()) {
                $held[] = $permit;
            }
        }
        return $this->attached[$key] = $held;
    }

    /** A store cannot see autoRelease: false, so no hold may end with its object. */
    private function keep(Lock $permit): string
    {
        if ($this->source->hasLeases()) {
            return $permit->disown();
        }
        $token = bin2hex(random_bytes(16));
        self::$unreleased[$token] = $permit;
        return $token;
    }

    private function newPermit(Key $key, ?float $lease): Lock
    {
        // To Symfony, a lock and a semaphore of one name have nothing to do with each other.
        return $this->source->make("semaphore:$key", permits: $key->getLimit(), ttl: $lease, renew: false);
    }

    private function lease(float $seconds): float
    {
        return $seconds > 0
            ? $this->source->storableLease(max($seconds, self::SHORTEST_LEASE))
            : throw new InvalidArgumentException("The TTL of a semaphore must be above 0 seconds, not $seconds.");
    }

    /** @return list<string> */
    private static function tokens(Key $key): array
    {
        /** @var list<string> */
        return $key->hasState(self::class) ? $key->getState(self::class) : [];
    }

    private static function release(Lock $lock): bool
    {
        try {
            return $lock->unlock();
        } catch (LostException) {
            // To Symfony, what has expired is released already.
            return false;
        }
    }
}
