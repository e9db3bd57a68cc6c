<?php

declare(strict_types=1);

namespace DistLock\Transaction;

use DistLock\DeadlockException;
use DistLock\Support\Limits;
use DistLock\TimeoutException;
use DistLock\UnsupportedException;

/**
 * The database's own lock, in the session of a transaction that has read nothing yet.
 *
 * @internal
 */
abstract class DatabaseLock
{
    private const FIRST_PAUSE = 0.001;

    private const LONGEST_PAUSE = 0.05;

    /** @var ?\WeakMap<self, list<string>> the names that each lock of this request has taken */
    private static ?\WeakMap $taken = null;

    private ?RequestEnd $requestEnd = null;

    /** @param list<string> $names sorted, so that two transactions never wait for each other */
    final protected function __construct(protected readonly Session $session, protected readonly array $names)
    {
    }

    /** @param list<string> $names */
    public static function on(Session $session, array $names): self
    {
        sort($names, SORT_STRING);
        return match ($driver = $session->driver()) {
            'mysql' => new MysqlDatabaseLock($session, $names),
            'pgsql' => new PostgresDatabaseLock($session, $names),
            'sqlite' => new SqliteDatabaseLock($session, $names),
            default => throw new UnsupportedException(
                "transaction() works on MySQL, MariaDB, PostgreSQL and SQLite, and not on $driver",
            ),
        };
    }

    /** Whether it succeeds or not, the caller owes a call to release(). */
    public function take(Deadline $deadline): void
    {
        if ($this->session->isPersistent()) {
            // Naming the method loads its class while that is still possible.
            $quietly = Quietly::run(...);
            $this->requestEnd = RequestEnd::schedule(function () use ($quietly): void {
                $this->rollBack();
                $quietly($this->unlock(...));
            });
        }
        $this->lock($deadline);
        $taken = self::$taken ??= new \WeakMap();
        $taken[$this] = $this->names;
    }

    /** A commit would succeed in a transaction that the work has begun, and on PostgreSQL in one that has failed. */
    public function assertSameTransaction(): void
    {
        try {
            $isSame = $this->isSameTransaction();
        } catch (\Exception $failure) {
            throw Refusal::notTheSame($failure);
        }
        $isSame || throw Refusal::notTheSame();
    }

    /** For a transaction that its library has lost track of. The lock must not end before it does. */
    public function rollBack(): void
    {
        Quietly::run($this->session->rollBack(...));
    }

    /** Call it after the transaction has ended. */
    public function release(): void
    {
        Quietly::run($this->unlock(...));
        self::$taken?->offsetUnset($this);
        $this->requestEnd?->cancel();
        $this->requestEnd = null;
    }

    abstract protected function lock(Deadline $deadline): void;

    /** Releases what the end of the transaction does not. */
    protected function unlock(): void
    {
    }

    /** For a lock() that ends with markTransaction(). A savepoint does not outlive its transaction. */
    protected function isSameTransaction(): bool
    {
        $this->session->run('RELEASE SAVEPOINT distlock');
        return true;
    }

    protected function markTransaction(): void
    {
        $this->session->run('SAVEPOINT distlock');
    }

    /**
     * Polls. Only a holder that has lost our own lock is ever in the way, and a statement that waited on the
     * server would meet the application's timeouts and hold up its signal handlers.
     *
     * @param string $attempt a query that gives 1 if it took the lock
     */
    protected function await(string $name, string $attempt, Deadline $deadline): void
    {
        $pause = self::FIRST_PAUSE;
        while ($this->session->value($attempt) !== '1') {
            $left = $deadline->left();
            if ($left <= 0.0) {
                throw new TimeoutException(sprintf(
                    'lock "%s" was not acquired in %.3f s: an earlier transaction on it is still open in the database',
                    $name,
                    $deadline->seconds,
                ));
            }
            if ($left === INF && self::isTakenHere($name)) {
                throw new DeadlockException(
                    "lock \"$name\" is held by a transaction of this request on another connection,"
                    . ' so this wait would never end',
                );
            }
            usleep(max((int) (min($pause, $left) * 1e6), 1));
            $pause = min(2 * $pause, self::LONGEST_PAUSE);
        }
    }

    /** A stored format: see docs/formats.md. No key contains the marker, so no MysqlLock or PostgresLock has it. */
    protected static function digest(string $name): string
    {
        return hash('sha256', $name . Limits::RESERVED . 'transaction');
    }

    private static function isTakenHere(string $name): bool
    {
        foreach (self::$taken ?? [] as $names) {
            if (in_array($name, $names, true)) {
                return true;
            }
        }
        return false;
    }
}
