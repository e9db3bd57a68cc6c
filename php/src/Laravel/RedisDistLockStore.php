<?php

declare(strict_types=1);

namespace DistLock\Laravel;

use DistLock\Locks;
use DistLock\Support\LockSource;
use Illuminate\Cache\RedisStore;

/**
 * DistLockStore for a wrapped Redis store. Laravel's rate limiter, its tag pruning and many packages
 * work only on an instance of RedisStore.
 */
final class RedisDistLockStore extends RedisStore
{
    use ForwardsTags;
    use ForwardsValues;

    /** @var array<string, LockSource> by the selected database and the name of the Redis connection */
    private array $sources = [];

    /**
     * @internal
     * @param ?LockSource $source null for the server of the wrapped store's lock connection
     * @param ?string $lockPrefix replaces the prefixes of the connection and of the wrapped store
     * @param array<string, mixed> $options for the locks on a lock connection
     */
    public function __construct(
        private RedisStore $values,
        private readonly RedisSettings $settings,
        private readonly ?LockSource $source,
        private readonly ?string $lockPrefix,
        private readonly array $options = [],
    ) {
        // For a method of a later Laravel that is not passed on here.
        foreach (array_intersect_key(get_object_vars($values), get_class_vars(RedisStore::class)) as $name => $value) {
            $this->$name = $value;
        }
        // Reports a connection that cannot be used now.
        $this->sourceFor($this->lockConnectionName());
    }

    public function lock(mixed $name, mixed $seconds = 0, #[\SensitiveParameter] mixed $owner = null): DistLockLock
    {
        $connection = $this->lockConnectionName();
        return new DistLockLock(
            $this->sourceFor($connection),
            $this->prefixOfLocks($connection) . $name,
            (float) $seconds,
            $owner === null ? null : "$owner",
            $this->source === null ? $connection : null,
        );
    }

    public function restoreLock(mixed $name, #[\SensitiveParameter] mixed $owner): DistLockLock
    {
        return $this->lock($name, 0, $owner);
    }

    /** The same locks as lock() gives, as the extension's own objects. */
    public function locks(): Locks
    {
        $connection = $this->lockConnectionName();
        return $this->sourceFor($connection)->locks($this->prefixOfLocks($connection));
    }

    /** Empties the lock connection's database, which is where the locks are unless the store has a URL. */
    public function flushLocks(): bool
    {
        return $this->source === null
            ? $this->values->flushLocks()
            : ($this->source->flush($this->prefixOfLocks($this->lockConnectionName()))
                ?: throw new \BadMethodCallException('A distlock store with this "url" cannot flush its locks.'));
    }

    public function hasSeparateLockStore(): bool
    {
        return $this->values->hasSeparateLockStore();
    }

    public function add(mixed $key, mixed $value, mixed $seconds): mixed
    {
        return $this->values->add($key, $value, $seconds);
    }

    public function connection(): mixed
    {
        return $this->values->connection();
    }

    public function lockConnection(): mixed
    {
        return $this->values->lockConnection();
    }

    public function getRedis(): mixed
    {
        return $this->values->getRedis();
    }

    public function setConnection(mixed $connection): void
    {
        $this->values->setConnection($this->connection = $connection);
    }

    public function setLockConnection(mixed $connection): static
    {
        $this->values->setLockConnection($this->lockConnection = $connection);
        return $this;
    }

    public function setPrefix(mixed $prefix): void
    {
        $this->values->setPrefix($prefix);
        $this->prefix = $this->values->getPrefix();
    }

    /** @param list<mixed> $arguments */
    public function __call(string $method, array $arguments): mixed
    {
        return $this->values->$method(...$arguments);
    }

    private function lockConnectionName(): string
    {
        $name = $this->values->lockConnection ?? $this->values->connection;
        return (string) ($name instanceof \UnitEnum ? $name->value ?? $name->name : $name) ?: 'default';
    }

    private function prefixOfLocks(string $connection): string
    {
        return $this->lockPrefix ?? $this->settings->prefix($connection, $this->getRedis()) . $this->getPrefix();
    }

    private function sourceFor(string $connection): LockSource
    {
        if ($this->source !== null) {
            return $this->source;
        }
        $database = $this->settings->selectedDatabase($connection, $this->getRedis());
        return $this->sources["$database $connection"]
            ??= new LockSource($this->settings->url($connection, $database), $this->options);
    }
}
