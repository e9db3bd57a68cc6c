<?php

declare(strict_types=1);

namespace DistLock\Transaction;

use Illuminate\Contracts\Events\Dispatcher;
use Illuminate\Database\Connection as Database;
use Illuminate\Database\Events\TransactionBeginning;
use Illuminate\Events\NullDispatcher;

/** @internal */
final class LaravelConnection implements Connection
{
    /** The level outside our transaction: 0, or 1 in a test that wraps itself in one. */
    private int $outerLevel = 0;

    private bool $isAnnounced = false;

    public function __construct(private readonly Database $connection)
    {
    }

    public function isInTransaction(): bool
    {
        $level = $this->connection->transactionLevel();
        $pdo = $this->connection->getRawPdo();
        return $level === 0 ? $pdo instanceof \PDO && $pdo->inTransaction() : $level > 1 || !$this->isWrappedByTest();
    }

    public function begin(): void
    {
        $this->withoutEvents($this->connection->beginTransaction(...));
        $this->outerLevel = $this->connection->transactionLevel() - 1;
    }

    public function announceBegin(): void
    {
        $this->isAnnounced = true;
        $this->events()?->dispatch(new TransactionBeginning($this->connection));
    }

    public function session(): ?Session
    {
        return $this->outerLevel === 0 ? new PdoSession($this->connection->getPdo()) : null;
    }

    public function depth(): int
    {
        return $this->connection->transactionLevel() - $this->outerLevel;
    }

    public function commit(\Closure $committed): void
    {
        $manager = $this->manager();
        $this->setManager(new LaravelCommitObserver($manager, function () use ($manager, $committed): void {
            // A listener may commit a nested transaction first.
            if ($this->depth() === 0) {
                $this->setManager($manager);
                $committed();
            }
        }));
        try {
            (new PdoSession($this->connection->getPdo()))->with(fn (): mixed => $this->connection->commit());
        } finally {
            $this->setManager($manager);
        }
    }

    public function rollBack(): void
    {
        $rollBack = fn (): mixed => $this->connection->rollBack($this->outerLevel);
        Quietly::run($this->isAnnounced ? $rollBack : fn (): mixed => $this->withoutEvents($rollBack));
        if ($this->depth() > 0 && $this->outerLevel === 0) {
            $this->reset();
        }
    }

    /** Laravel goes on counting a transaction that the database has ended, until it has rolled one back. */
    private function reset(): void
    {
        $session = new PdoSession($this->connection->getPdo());
        Quietly::run($session->rollBack(...));
        $session->with(static fn (\PDO $pdo): bool => $pdo->beginTransaction());
        $this->connection->rollBack(0);
    }

    /** Whether a test with RefreshDatabase or DatabaseTransactions is running. Both traits have this method. */
    private function isWrappedByTest(): bool
    {
        /** @var list<array{object?: object}> $frames */
        $frames = debug_backtrace(DEBUG_BACKTRACE_PROVIDE_OBJECT | DEBUG_BACKTRACE_IGNORE_ARGS);
        foreach ($frames as $frame) {
            if (isset($frame['object']) && method_exists($frame['object'], 'beginDatabaseTransaction')) {
                return true;
            }
        }
        return false;
    }

    /** @param \Closure(): mixed $step */
    private function withoutEvents(\Closure $step): mixed
    {
        $events = $this->events();
        if ($events === null) {
            return $step();
        }
        $this->connection->setEventDispatcher(new NullDispatcher($events));
        try {
            return $step();
        } finally {
            $this->connection->setEventDispatcher($events);
        }
    }

    private function events(): ?Dispatcher
    {
        return $this->connection->getEventDispatcher();
    }

    /** Laravel has no getter for it. */
    private function manager(): ?object
    {
        /** @var ?object */
        return (new \ReflectionProperty(Database::class, 'transactionsManager'))->getValue($this->connection);
    }

    private function setManager(?object $manager): void
    {
        (new \ReflectionProperty(Database::class, 'transactionsManager'))->setValue($this->connection, $manager);
    }
}
