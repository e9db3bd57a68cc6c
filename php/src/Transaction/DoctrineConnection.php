<?php

declare(strict_types=1);

namespace DistLock\Transaction;

use Doctrine\DBAL\Connection as Dbal;

/** @internal */
final class DoctrineConnection implements Connection
{
    public function __construct(private readonly Dbal $connection)
    {
    }

    public function isInTransaction(): bool
    {
        $native = $this->connection->isConnected() ? $this->connection->getNativeConnection() : null;
        return $this->connection->isTransactionActive() || !$this->connection->isAutoCommit()
            || ($native instanceof \PDO && $native->inTransaction());
    }

    public function begin(): void
    {
        try {
            $this->connection->beginTransaction();
        } catch (\Exception $failure) {
            // Doctrine counts a transaction that failed to begin, and would then refuse every later one.
            $this->connection->close();
            throw $failure;
        }
    }

    public function announceBegin(): void
    {
    }

    public function session(): Session
    {
        $native = $this->connection->getNativeConnection();
        return $native instanceof \PDO ? new PdoSession($native) : new DoctrineSession($this->connection);
    }

    public function depth(): int
    {
        return $this->connection->getTransactionNestingLevel();
    }

    public function commit(\Closure $committed): void
    {
        $this->connection->commit();
        $committed();
    }

    public function rollBack(): void
    {
        $isClean = true;
        for ($levels = $this->depth(); $levels > 0; $levels--) {
            $isClean = Quietly::run($this->connection->rollBack(...)) && $isClean;
        }
        if (!$isClean) {
            $this->reset();
        }
    }

    /** After a failed rollback, Doctrine may go on counting a savepoint, or refuse the next commit. */
    private function reset(): void
    {
        if ($this->depth() > 0) {
            $this->connection->close();
        }
        Quietly::run($this->session()->rollBack(...));
        $this->begin();
        $this->connection->rollBack();
    }
}
