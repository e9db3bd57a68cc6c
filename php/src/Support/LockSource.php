<?php

declare(strict_types=1);

namespace DistLock\Support;

use DistLock\Lock;
use DistLock\UnsupportedException;

/**
 * Makes the locks of one backend, and knows what they can do. Nothing here does I/O.
 *
 * @internal
 */
final class LockSource
{
    /** @var \WeakMap<self, string|list<string>> A property of the object would show the password in a dump. */
    private static \WeakMap $urls;

    private ?bool $hasLeases = null;

    private ?bool $hasReaders = null;

    /**
     * @param string|list<string> $url
     * @param array<string, mixed> $options for every lock
     * @param list<string> $allowed the options that the adapter does not decide itself
     */
    public function __construct(
        #[\SensitiveParameter] string|array $url,
        private readonly array $options = [],
        array $allowed = ['prefix', 'table', 'retryInterval', 'maxWaiters'],
    ) {
        foreach (array_diff(array_keys($options), $allowed) as $name) {
            throw new \ValueError("Unknown lock option \"$name\"; expected one of " . implode(', ', $allowed));
        }
        self::$urls ??= new \WeakMap();
        self::$urls[$this] = $url;
    }

    public function __serialize(): never
    {
        throw new \LogicException('A lock or its store cannot be serialized; pass on its owner or its Key');
    }

    public function make(string $key, mixed ...$options): Lock
    {
        return Lock::for($key, self::$urls[$this], ...$options + $this->options);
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
