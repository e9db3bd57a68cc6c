<?php

declare(strict_types=1);

namespace DistLock\Transaction;

/**
 * Named locks. They belong to the session, and InnoDB takes its snapshot only at the first read of a table.
 *
 * @internal
 */
final class MysqlDatabaseLock extends DatabaseLock
{
    protected function lock(Deadline $deadline): void
    {
        foreach ($this->names as $name) {
            $this->await($name, 'SELECT GET_LOCK(' . self::literal($name) . ', 0)', $deadline);
        }
        $this->markTransaction();
    }

    /** Releasing a lock that this session does not have does nothing. */
    protected function unlock(): void
    {
        $releases = array_map(fn (string $name): string => 'RELEASE_LOCK(' . self::literal($name) . ')', $this->names);
        if ($releases !== []) {
            $this->session->run('DO ' . implode(', ', $releases));
        }
    }

    /** A name has at most 64 characters. */
    private static function literal(string $name): string
    {
        return "'distlock.tx." . substr(self::digest($name), 0, 52) . "'";
    }
}
