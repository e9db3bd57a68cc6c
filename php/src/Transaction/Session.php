<?php

declare(strict_types=1);

namespace DistLock\Transaction;

/**
 * Runs our own statements in the database session of a transaction. Every failure throws.
 *
 * @internal
 */
interface Session
{
    /** The name of PDO's driver for this database. */
    public function driver(): string;

    /** Whether the session may outlive the request. */
    public function isPersistent(): bool;

    public function run(string $sql): void;

    /** The first column of the first row. Null is the empty string. */
    public function value(string $sql): string;

    public function rollBack(): void;
}
