<?php

declare(strict_types=1);

namespace DistLock\Transaction;

use DistLock\Lock;
use DistLock\LockException;
use DistLock\LostException;
use DistLock\MultiLock;
use Doctrine\DBAL\Connection as Dbal;
use Illuminate\Database\Connection as Database;

/**
 * One call of Locks::transaction().
 *
 * The database's lock keeps two transactions apart, since it cannot end before its transaction does. Our own lock
 * is the queue in front of it.
 *
 * @internal
 */
final class Transaction
{
    private readonly Connection $connection;

    private Lock|MultiLock|null $lock = null;

    private ?DatabaseLock $databaseLock = null;

    private bool $hasBegun = false;

    /** From here on, the outcome does not depend on our lock. */
    private bool $isDecided = false;

    private bool $isCommitted = false;

    /** @param list<string> $names of the database's locks */
    public function __construct(\PDO|Dbal|Database $connection, private readonly array $names)
    {
        $this->connection = match (true) {
            $connection instanceof \PDO => new PdoConnection($connection),
            $connection instanceof Dbal => new DoctrineConnection($connection),
            default => new LaravelConnection($connection),
        };
    }

    /**
     * @param callable(Lock): mixed $onLost
     * @return \Closure(Lock): mixed the same callback, which cannot interrupt a commit or a rollback
     */
    public function untilDecided(callable $onLost): \Closure
    {
        return fn (Lock $lock): mixed => $this->isDecided ? null : $onLost($lock);
    }

    /**
     * @template T
     * @param \Closure(): T $work
     * @param float $limit the seconds that both locks may take together, also where $wait is null
     * @return T
     */
    public function run(Lock|MultiLock $lock, \Closure $work, ?float $wait, float $limit): mixed
    {
        $deadline = new Deadline($limit);
        $this->refuseOpenTransaction();
        $this->lock = $lock;
        try {
            // As a statement, it throws when the wait runs out.
            $lock->lock($wait);
            $this->begin($deadline);
            $lock->assertHeld();
            $this->connection->announceBegin();
            $result = $work();
            if ($result instanceof \Generator) {
                throw new LockException(
                    'The work returned a generator, which would run after the commit. Iterate over it inside the work',
                );
            }
            $this->commit($lock);
            return $result;
        } finally {
            $this->isDecided = true;
            if (!$this->isCommitted) {
                $this->rollBack();
            }
        }
    }

    private function refuseOpenTransaction(): void
    {
        if ($this->connection->isInTransaction()) {
            throw Refusal::alreadyOpen();
        }
    }

    private function begin(Deadline $deadline): void
    {
        // Another Fiber may have used the connection during the wait.
        $this->refuseOpenTransaction();
        $this->connection->begin();
        $this->hasBegun = true;
        $session = $this->connection->session();
        $this->databaseLock = $session === null ? null : DatabaseLock::on($session, $this->names);
        $this->databaseLock?->take($deadline);
    }

    private function commit(Lock|MultiLock $lock): void
    {
        $this->isDecided = true;
        if ($this->connection->depth() !== 1) {
            throw Refusal::notTheSame();
        }
        $this->databaseLock?->assertSameTransaction();
        $lock->assertHeld();
        try {
            $this->connection->commit(function (): void {
                $this->isCommitted = true;
                $this->release();
            });
        } catch (LostException $lost) {
            throw $this->isCommitted ? Refusal::lostByCallback($lost) : $lost;
        }
    }

    private function rollBack(): void
    {
        try {
            if ($this->hasBegun) {
                // Why the transaction failed matters more than that its connection is gone too.
                Quietly::run($this->connection->rollBack(...));
                $this->databaseLock?->rollBack();
            }
        } finally {
            $this->release();
        }
    }

    /** The transaction has ended, so a loss or an outage is only an event. */
    private function release(): void
    {
        [$lock, $this->lock] = [$this->lock, null];
        try {
            $this->databaseLock?->release();
        } finally {
            try {
                $lock?->unlock();
            } catch (LockException) {
                // The listener has been told.
            }
        }
    }
}
