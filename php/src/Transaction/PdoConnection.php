<?php

declare(strict_types=1);

namespace DistLock\Transaction;

/** @internal */
final class PdoConnection implements Connection
{
    private readonly PdoSession $session;

    public function __construct(private readonly \PDO $pdo)
    {
        $this->session = new PdoSession($pdo);
    }

    public function isInTransaction(): bool
    {
        return $this->pdo->inTransaction();
    }

    public function begin(): void
    {
        try {
            $this->session->with(static fn (\PDO $pdo): bool => $pdo->beginTransaction());
        } catch (\PDOException $failure) {
            // SQLite's answer after a BEGIN that PDO did not notice.
            throw str_contains($failure->getMessage(), 'within a transaction') ? Refusal::alreadyOpen() : $failure;
        }
    }

    public function announceBegin(): void
    {
    }

    public function session(): Session
    {
        return $this->session;
    }

    public function depth(): int
    {
        return (int) $this->pdo->inTransaction();
    }

    public function commit(\Closure $committed): void
    {
        $this->session->with(static fn (\PDO $pdo): bool => $pdo->commit());
        $committed();
    }

    public function rollBack(): void
    {
        $this->session->rollBack();
    }
}
