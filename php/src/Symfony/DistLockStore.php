<?php

declare(strict_types=1);

namespace DistLock\Symfony;

use DistLock\Support\LockSource;
use Symfony\Component\Lock\BlockingSharedLockStoreInterface;
use Symfony\Component\Lock\BlockingStoreInterface;
use Symfony\Component\Lock\Exception\LockConflictedException;
use Symfony\Component\Lock\Exception\LockExpiredException;
use Symfony\Component\Lock\Key;

/**
 * A Symfony Lock store on any distlock backend.
 *
 * It accepts any name and TTL, but stores a lock for at least 0.05 s and at most ten years. On Memcached, a TTL of 30
 * days or more never expires. isAcquired() throws BackendException in an outage. If a lock that had no reason to expire
 * was lost, release() writes that to PHP's error log. To give a forked child a lock, serialize its Key before the fork.
 */
final class DistLockStore implements BlockingStoreInterface, BlockingSharedLockStoreInterface
{
    /** The default of LockFactory::createLock() and of Symfony's own stores. */
    private const SYMFONY_TTL = 300.0;

    private readonly LockSource $source;

    /** @var \WeakMap<Key, Hold> */
    private readonly \WeakMap $holds;

    /**
     * @param string|list<string> $url as for Lock::for(), or a DSN of Symfony's
     * @param ?float $wait seconds after which acquire(true) throws LockConflictedException; by default as for lock()
     * @param ?float $initialTtl the lease of a lock created with no TTL; with $renew, of every lock
     * @param bool $renew keep each lock until it is released or the request ends, whatever its TTL
     * @param mixed ...$options prefix, table, retryInterval, maxWaiters; with $renew also onLost and minHold
     */
    public function __construct(
        #[\SensitiveParameter] string|array $url,
        private readonly ?float $wait = null,
        private readonly ?float $initialTtl = null,
        private readonly bool $renew = false,
        mixed ...$options,
    ) {
        if ($wait !== null && !($wait >= 0)) {
            throw new \ValueError('$wait must be 0 or more seconds');
        }
        [$url, $options] = Dsn::translate($url, Dsn::prefixed('', $options));
        $allowed = ['prefix', 'table', 'retryInterval', 'maxWaiters'];
        // These two belong to a lock object, and a hold stays with one only if it is renewed.
        if (!$renew && array_intersect_key($options, ['onLost' => 0, 'minHold' => 0]) !== []) {
            throw new \ValueError('onLost and minHold need renew: true');
        }
        $this->source = new LockSource($url, $options, [...$allowed, 'onLost', 'minHold']);
        $this->holds = new \WeakMap();
        if ($this->source->isAvailable()) {
            // Reports a bad URL or option now.
            $this->source->make('probe', ttl: $this->initialLease());
        }
    }

    public function save(Key $key): void
    {
        $this->acquire($key, false, 0.0);
    }

    public function waitAndSave(Key $key): void
    {
        $this->acquire($key, false, $this->wait);
    }

    public function saveRead(Key $key): void
    {
        $this->acquire($key, true, 0.0);
    }

    public function waitAndSaveRead(Key $key): void
    {
        $this->acquire($key, true, $this->wait);
    }

    public function putOffExpiration(Key $key, float $ttl): void
    {
        if (!$this->holdOf($key)->refresh($key, $ttl)) {
            throw new LockConflictedException("The \"$key\" lock is no longer held.");
        }
    }

    public function exists(Key $key): bool
    {
        return $this->holdOf($key)->confirm() !== null;
    }

    public function delete(Key $key): void
    {
        $this->holdOf($key)->release($key);
    }

    private function acquire(Key $key, bool $shared, ?float $wait): void
    {
        if (!$this->holdOf($key)->acquire($key, $shared, $wait)) {
            throw new LockConflictedException("The \"$key\" lock is held by another owner.");
        }
        if ($key->isExpired()) {
            $this->delete($key);
            throw new LockExpiredException("The TTL of the \"$key\" lock ran out before it was stored.");
        }
    }

    private function holdOf(Key $key): Hold
    {
        $hold = $this->holds[$key] ?? null;
        if ($hold instanceof LeasedHold && $hold->isInherited()) {
            KeyTokens::clear($key);
            $hold = null;
        }
        return $hold ?? $this->holds[$key] = $this->newHold($key);
    }

    private function newHold(Key $key): Hold
    {
        $tokens = KeyTokens::of($key);
        if (($this->renew && $tokens === []) || !$this->source->hasLeases()) {
            $lock = $this->source->make((string) $key, ttl: $this->initialLease(), renew: true);
            return new BoundHold($this->source, $lock);
        }
        return new LeasedHold($this->source, (string) $key, $this->initialLease() ?? self::SYMFONY_TTL, $tokens);
    }

    private function initialLease(): ?float
    {
        return $this->initialTtl > 0 ? $this->source->storableLease($this->initialTtl) : $this->initialTtl;
    }
}
