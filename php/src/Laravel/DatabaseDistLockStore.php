<?php

declare(strict_types=1);

namespace DistLock\Laravel;

use DistLock\Support\LockSource;
use Illuminate\Cache\DatabaseStore;
use Illuminate\Contracts\Cache\Lock;
use Illuminate\Database\Connection;
use Illuminate\Database\DatabaseManager;

/** DistLockStore for a wrapped database store. Each lock goes where that store's own would go at that moment. */
final class DatabaseDistLockStore extends DistLockStore
{
    /**
     * @internal
     * @param ?string $lockPrefix replaces the prefix of the wrapped store
     * @param array<string, mixed> $options for every lock
     * @param float $longestSeconds how long a lock lasts that is given no seconds and no callback
     */
    public function __construct(
        DatabaseStore $values,
        private readonly DatabaseManager $databases,
        ?string $lockPrefix,
        private readonly array $options,
        private readonly float $longestSeconds,
    ) {
        parent::__construct($values, null, $lockPrefix);
    }

    public function lock(mixed $name, mixed $seconds = 0, #[\SensitiveParameter] mixed $owner = null): Lock
    {
        $connection = $this->currentConnection();
        $source = $this->sourceOn($connection);
        // Laravel's own locks work on any database.
        return $source === null ? $this->values->lock($name, $seconds, $owner) : new DistLockLock(
            $source,
            $this->prefixOfLocks() . $name,
            (float) $seconds,
            $owner === null ? null : "$owner",
            $connection->getName(),
            $this->longestSeconds,
            $connection,
        );
    }

    /** @internal */
    public function hasBackend(): bool
    {
        return $this->sourceOn($this->currentConnection()) !== null;
    }

    protected function source(): LockSource
    {
        return $this->sourceOn($this->currentConnection()) ?? throw new \InvalidArgumentException(
            'distlock has no backend for this database; give its cache store a "url".',
        );
    }

    private function sourceOn(Connection $connection): ?LockSource
    {
        $url = ConnectionOrigin::url($connection);
        $table = $connection->getTablePrefix() . DatabaseSettings::TABLE;
        return $url === null ? null : new LockSource($url, $this->options + ['table' => $table]);
    }

    private function currentConnection(): Connection
    {
        // Only newer stores have a getter.
        $connection = (new \ReflectionProperty(DatabaseStore::class, 'lockConnection'))->getValue($this->values)
            ?? $this->values->getConnection();
        if ($connection->getRawPdo() === null) {
            // After DB::purge(), the store is left with an object that never connects again.
            $connection = $this->databases->connection($connection->getName());
        }
        if ($connection->getRawPdo() === null) {
            $connection->reconnect();
        }
        return $connection;
    }
}
