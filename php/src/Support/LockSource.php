<?php

declare(strict_types=1);

namespace DistLock\Support;

use DistLock\Lock;
use DistLock\Locks;
use DistLock\Testing\FakeLocks;
use DistLock\UnsupportedException;

/**
 * Makes the locks of one backend, and knows what they can do. Nothing here does I/O.
 *
 * @internal
 */
final class LockSource
{
    /** Every backend can store a lease of this length. Memcached stores none much longer. */
    private const COMMON_LEASE = 30 * 86400.0 - 2;

    /** @var Secret<string|list<string>> */
    private readonly Secret $url;

    private readonly ?FakeLocks $fake;

    private ?bool $hasLeases = null;

    private ?bool $hasReaders = null;

    private ?string $id = null;

    /**
     * @param string|list<string>|FakeLocks $url
     * @param array<string, mixed> $options for every lock
     * @param list<string> $allowed the options that the adapter does not decide itself
     */
    public function __construct(
        #[\SensitiveParameter] string|array|FakeLocks $url,
        private readonly array $options = [],
        array $allowed = ['prefix', 'table', 'retryInterval', 'maxWaiters'],
    ) {
        foreach (array_diff(array_keys($options), $allowed) as $name) {
            throw new \ValueError("Unknown lock option \"$name\"; expected one of " . implode(', ', $allowed));
        }
        $this->fake = $url instanceof FakeLocks ? $url : (FakeLocks::isNamedBy($url) ? FakeLocks::shared() : null);
        $this->url = new Secret($url instanceof FakeLocks ? 'fake://' . spl_object_id($url) : $url);
    }

    public function __serialize(): never
    {
        throw new \LogicException('A lock or its store cannot be serialized; pass on its owner or its Key');
    }

    /** With no prefix among the options, the key must fit the extension's limits, and gets its default prefix. */
    public function make(string $key, mixed ...$options): Lock
    {
        $options += $this->options;
        if (is_string($options['prefix'] ?? null)) {
            [$options['prefix'], $key] = Limits::prefixAndKey($options['prefix'], $key);
        }
        return $this->makeFitted($key, $options);
    }

    /**
     * The same for a key and a prefix that Limits::prefixAndKey() has given.
     *
     * @param array<mixed> $options
     */
    public function makeFitted(string $key, array $options): Lock
    {
        $options += $this->options;
        return $this->fake?->for($key, ...$options) ?? Lock::for($key, $this->url->reveal(), ...$options);
    }

    /** Whether make() can work. If not, an adapter fails only at its first lock, so that an application boots. */
    public function isAvailable(): bool
    {
        return $this->fake !== null || extension_loaded('distlock');
    }

    /** The same locks for an application's own use. */
    public function locks(string $prefix): Locks
    {
        return $this->fake ?? new Locks($this->url->reveal(), ...['prefix' => $prefix] + $this->options);
    }

    /** Breaks every lock whose name has the prefix. False unless the backend can list all of them. */
    public function flush(string $prefix): bool
    {
        if ($this->fake !== null) {
            $this->fake->freeAll();
            return true;
        }
        if (!isset($this->options['table'])) {
            return false;
        }
        foreach (\DistLock\locks($this->url->reveal(), table: $this->options['table']) as $holder) {
            if ($holder->key !== null && str_starts_with($holder->key, $prefix)) {
                $this->make($holder->key, prefix: '')->forceUnlock();
            }
        }
        return true;
    }

    /** The same for two sources with the same settings. */
    public function id(): string
    {
        return $this->id ??= hash('sha256', serialize([$this->url->reveal(), $this->options]));
    }

    /** The lease to ask for in place of one that may be too long. Memcached then gets an endless one. */
    public function storableLease(float $seconds): float
    {
        if ($seconds <= self::COMMON_LEASE || $seconds === INF) {
            return $seconds;
        }
        return $this->make('probe') instanceof \DistLock\MemcacheLock
            ? INF
            : min($seconds, Limits::LONGEST_SECONDS);
    }

    /** distlock.ttl in seconds, as the extension reads it. INF on files, in shared memory and on the fake. */
    public function defaultLease(): float
    {
        return $this->make('probe')->__debugInfo()['ttl'] ?? INF;
    }

    /** Whether a hold can outlive its process. */
    public function hasLeases(): bool
    {
        return $this->hasLeases ??= self::supports(fn (): Lock => $this->make('probe', maxHold: 1.0));
    }

    public function hasReaders(): bool
    {
        return $this->hasReaders ??= self::supports(fn (): bool => $this->make('probe')->demote());
    }

    private static function supports(\Closure $feature): bool
    {
        try {
            $feature();
            return true;
        } catch (UnsupportedException) {
            return false;
        }
    }
}
