<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** One database on a loopback SQL server. Locks in different databases never meet. */
abstract class Database implements Store
{
    final public function __construct(public readonly int $port, public readonly string $name)
    {
    }

    /** An empty database on the server that the whole run shares, dropped when this process ends. */
    public static function fresh(): static
    {
        $database = new static(SharedServers::port(static::serverClass()), 'test_' . bin2hex(random_bytes(5)));
        $database->createIfMissing();
        $database->endGrace();
        Cleanup::add($database->drop(...));
        return $database;
    }

    public function address(): string
    {
        return "127.0.0.1:$this->port";
    }

    abstract public function pdo(): \PDO;

    /** @return list<int> the sessions connected to this database */
    abstract public function sessions(): array;

    /** Returns once they are gone. */
    public function killSessions(): void
    {
        $sessions = $this->sessions();
        array_map($this->killSession(...), $sessions);
        Clock::until(fn () => !array_intersect($sessions, $this->sessions()), 'killed sessions to end');
    }

    abstract public function createIfMissing(): void;

    /** Spares a test the wait after the server's start, by setting the marker as a caller would. */
    abstract public function endGrace(): void;

    abstract protected function drop(): void;

    abstract protected function killSession(int $id): void;

    /** @return class-string<SqlServer> */
    abstract protected static function serverClass(): string;
}
