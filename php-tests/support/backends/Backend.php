<?php

declare(strict_types=1);

namespace DistLock\Harness;

use DistLock\Lock;

/** A running backend with no locks in it, and the factory for them. A copy sent to a Peer only makes locks. */
final class Backend
{
    /**
     * @param list<string> $urls
     * @param list<Store> $stores
     * @param list<Proxy> $proxies
     * @param array<string, string> $ini for the processes of remoteLock() and of a Crowd
     */
    public function __construct(
        public readonly string $name,
        public readonly array $urls,
        public readonly array $stores,
        public readonly array $proxies = [],
        public readonly array $ini = [],
    ) {
    }

    /** With no name, the backend that this conformance test is running on. */
    public static function start(?string $name = null): self
    {
        $name ??= getenv('DISTLOCK_BACKEND') ?: throw new \RuntimeException('DISTLOCK_BACKEND is not set');
        $stores = BackendTable::row($name)['stores']();
        return new self($name, array_map(fn (Store $store) => $store->url(), $stores), $stores);
    }

    public function has(string $capabilities): bool
    {
        return BackendTable::meets($this->name, $capabilities);
    }

    /** @return class-string<Lock> */
    public function lockClass(): string
    {
        return BackendTable::row($this->name)['class'];
    }

    /** @return array<string, mixed> the named constructor arguments that point a lock here */
    public function arguments(): array
    {
        return BackendTable::row($this->name)['arguments']($this->urls);
    }

    /** @return string|list<string> as Lock::for() takes it */
    public function url(): string|array
    {
        return $this->has('quorum') ? $this->urls : $this->urls[0];
    }

    public function lock(string $key, mixed ...$options): Lock
    {
        return new ($this->lockClass())($key, ...$options + $this->arguments());
    }

    /** The key with the default prefix. */
    public function nameOf(string $key): string
    {
        return $this->lock($key)->__debugInfo()['prefix'] . $key;
    }

    /** Whether a new object gets the lock within $wait. It lets go at once. */
    public function canLock(string $key, float $wait = 0, mixed ...$options): bool
    {
        $lock = $this->lock($key, ...$options);
        return $lock->lock($wait) && $lock->unlock();
    }

    /** The same lock in a process of its own. */
    public function remoteLock(string $key, mixed ...$options): RemoteLock
    {
        return new RemoteLock($this, $key, $options);
    }

    /** The same stores with URL options, such as "timeout=0.5". */
    public function withOptions(string $query): self
    {
        $urls = array_map(fn (string $url) => $url . (str_contains($url, '?') ? '&' : '?') . $query, $this->urls);
        return new self($this->name, $urls, $this->stores, $this->proxies, $this->ini);
    }

    /**
     * This backend twice, where one runs its remote locks on the last release: first the one, then the other.
     *
     * @return \Generator<string, array{self, self}> by a name for that order
     */
    public function besideRelease(): \Generator
    {
        Requirements::mustBeDeclared('release');
        $ini = ['extension' => getenv('DISTLOCK_RELEASE_EXTENSION')];
        $released = new self($this->name, $this->urls, $this->stores, $this->proxies, $ini);
        yield 'release first' => [$released, $this];
        yield 'release second' => [$this, $released];
    }

    /** The same stores, each behind its own Proxy. */
    public function proxied(): self
    {
        $proxies = array_map(fn (Server|Database|EtcdNamespace $store) => new Proxy($store->port), $this->stores);
        $urls = array_map(
            fn ($url, $store, $proxy) => str_replace($store->address(), $proxy->address(), $url),
            $this->urls,
            $this->stores,
            $proxies,
        );
        return new self($this->name, $urls, $this->stores, $proxies, $this->ini);
    }

    /** @param callable(Proxy): mixed $action */
    public function eachProxy(callable $action): array
    {
        return array_map($action, $this->proxies);
    }

    /** @param callable(Store): mixed $action */
    public function eachStore(callable $action): array
    {
        return array_map($action, $this->stores);
    }

    /** Destroys every hold behind its holder's back. */
    public function wipe(): void
    {
        $this->eachStore(fn (Store $store) => $store->wipe());
    }

    /** The longest that the store may keep a lease of $ttl seconds. Two count in padded whole seconds. */
    public function storedLease(float $ttl): float
    {
        return match ($this->lockClass()) {
            \MemcacheLock::class => ceil($ttl) + 2,
            \EtcdLock::class => ceil($ttl + min(max($ttl / 10, 1), 5)) + 0.5,
            default => $ttl,
        };
    }

    /** @return array{string, list<string>} */
    public function __serialize(): array
    {
        return [$this->name, $this->urls];
    }

    /** @param array{string, list<string>} $data */
    public function __unserialize(array $data): void
    {
        $this->__construct($data[0], $data[1], []);
    }
}
