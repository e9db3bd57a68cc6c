<?php

declare(strict_types=1);

namespace DistLock\Transaction;

use DistLock\TimeoutException;

/**
 * SQLite's only lock, which is the right to write to the file.
 *
 * @internal
 */
final class SqliteDatabaseLock extends DatabaseLock
{
    private const LONGEST_MILLISECONDS = 2 ** 31 - 1;

    protected function lock(Deadline $deadline): void
    {
        // The writer may be another connection of this process, so the connection's own limit replaces an endless one.
        $own = (int) $this->session->value('PRAGMA busy_timeout');
        $left = $deadline->left();
        $limit = $left === INF ? $own : (int) min(ceil($left * 1000), self::LONGEST_MILLISECONDS);
        try {
            $this->session->value("PRAGMA busy_timeout = $limit");
            // The libraries begin a deferred transaction, which would take the lock only at its first write.
            $this->session->run('COMMIT');
            $this->session->run('BEGIN IMMEDIATE');
        } catch (\Exception $failure) {
            Quietly::run(fn (): mixed => $this->session->run('BEGIN'));
            throw !str_contains($failure->getMessage(), 'database is locked') ? $failure : new TimeoutException(
                'The SQLite database was not locked in time: another transaction is writing to it,'
                . ' or has done so since a query of this connection began that is still being read',
                previous: $failure,
            );
        } finally {
            $this->session->value("PRAGMA busy_timeout = $own");
        }
        $this->markTransaction();
    }
}
