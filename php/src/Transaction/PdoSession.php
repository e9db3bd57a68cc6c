<?php

declare(strict_types=1);

namespace DistLock\Transaction;

/** @internal */
final class PdoSession implements Session
{
    /**
     * Weak, or a connection that the work has closed would stay open, and its row locks would block the next one.
     *
     * @var \WeakReference<\PDO>
     */
    private readonly \WeakReference $reference;

    /** Dropping a persistent PDO ends no session, so we must keep the means to release its locks. */
    private readonly ?\PDO $persistent;

    public function __construct(\PDO $pdo)
    {
        $this->reference = \WeakReference::create($pdo);
        $this->persistent = $pdo->getAttribute(\PDO::ATTR_PERSISTENT) === true ? $pdo : null;
    }

    public function driver(): string
    {
        return $this->with(static fn (\PDO $pdo): string => (string) $pdo->getAttribute(\PDO::ATTR_DRIVER_NAME));
    }

    public function isPersistent(): bool
    {
        return $this->persistent !== null;
    }

    public function run(string $sql): void
    {
        $this->with(static fn (\PDO $pdo): mixed => $pdo->exec($sql));
    }

    public function value(string $sql): string
    {
        return $this->with(static function (\PDO $pdo) use ($sql): string {
            // A statement that is prepared on the server could be left behind in a pooler's session.
            /** @var \PDOStatement $statement */
            $statement = $pdo->prepare($sql, [\PDO::ATTR_EMULATE_PREPARES => true]);
            $statement->execute();
            return (string) ($statement->fetchAll(\PDO::FETCH_COLUMN)[0] ?? '');
        });
    }

    public function rollBack(): void
    {
        $this->with(static function (\PDO $pdo): void {
            // Before PHP 8.4, PDO does not notice when a statement begins or ends a transaction of SQLite.
            if (!$pdo->inTransaction()) {
                $pdo->exec('ROLLBACK');
            } elseif (!Quietly::run($pdo->rollBack(...)) && $pdo->getAttribute(\PDO::ATTR_DRIVER_NAME) === 'sqlite') {
                $pdo->exec('BEGIN');
                $pdo->rollBack();
            }
        });
    }

    /**
     * Calls $step with a PDO that throws, whatever error mode the application has chosen.
     *
     * @template T
     * @param \Closure(\PDO): T $step
     * @return T
     */
    public function with(\Closure $step): mixed
    {
        $pdo = $this->reference->get() ?? throw new \PDOException('The connection was closed');
        $mode = $pdo->getAttribute(\PDO::ATTR_ERRMODE);
        $pdo->setAttribute(\PDO::ATTR_ERRMODE, \PDO::ERRMODE_EXCEPTION);
        try {
            return $step($pdo);
        } finally {
            $pdo->setAttribute(\PDO::ATTR_ERRMODE, $mode);
        }
    }
}
