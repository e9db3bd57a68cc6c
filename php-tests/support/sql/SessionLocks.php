<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** A backend whose locks belong to a SQL session, with a view from inside the server. */
final class SessionLocks
{
    public readonly Backend $backend;

    public readonly Database $database;

    private readonly int $port;

    /** @param string $name mysql, postgres, or pgbouncer for PostgreSQL behind transaction pooling */
    public function __construct(public readonly string $name)
    {
        $direct = Backend::start($name === 'mysql' ? 'mysql' : 'postgres');
        $this->database = $direct->stores[0];
        $this->port = ($name === 'pgbouncer' ? new PgBouncerServer($this->database) : $this->database)->port;
        $this->backend = $direct->withOptions("port=$this->port");
    }

    /** @return \Generator<self> all three, or those named */
    public static function each(string ...$names): \Generator
    {
        foreach ($names ?: ['mysql', 'postgres', 'pgbouncer'] as $name) {
            yield new self($name);
        }
    }

    /** @return array{Backend, Proxy} */
    public function proxied(): array
    {
        $proxy = new Proxy($this->port);
        return [$this->backend->withOptions("port=$proxy->port"), $proxy];
    }

    /** Returns once exactly this many sessions are blocked in the server. */
    public function awaitWaiters(int $count): void
    {
        Clock::until(fn () => $this->waiters() === $count, "$count waiters on $this->name");
    }

    public function waiters(): int
    {
        return $this->name === 'mysql'
            ? $this->count("information_schema.processlist WHERE db = DATABASE() AND state = 'User lock'")
            : $this->advisoryLocks('NOT granted');
    }

    /** PostgreSQL only. */
    public function advisoryLocks(string $condition = 'true'): int
    {
        return $this->count("pg_locks JOIN pg_database ON oid = database
            WHERE datname = current_database() AND locktype = 'advisory' AND $condition");
    }

    private function count(string $rows): int
    {
        return $this->database->pdo()->query("SELECT COUNT(*) FROM $rows")->fetchColumn();
    }
}
