<?php

declare(strict_types=1);

namespace DistLock\Transaction;

/**
 * Begins and ends a transaction through the application's library, which keeps a count of its own.
 *
 * @internal
 */
interface Connection
{
    public function isInTransaction(): bool;

    /** It runs none of the application's listeners, which could read before the database's lock is taken. */
    public function begin(): void;

    /** Runs the listeners that begin() left out. */
    public function announceBegin(): void;

    /** Where begin() has put the transaction. Null inside a test's own transaction, which is never committed. */
    public function session(): ?Session;

    /** How many transactions are open, from that of begin() inwards. */
    public function depth(): int;

    /** @param \Closure(): void $committed is called before any callback of the application */
    public function commit(\Closure $committed): void;

    /** Brings depth() to 0, whatever the work has done. */
    public function rollBack(): void;
}
