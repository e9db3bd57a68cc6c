<?php

declare(strict_types=1);

namespace DistLock\Transaction;

use Doctrine\DBAL\Connection as Dbal;
use Doctrine\DBAL\Platforms\AbstractMySQLPlatform;
use Doctrine\DBAL\Platforms\PostgreSQLPlatform;

/**
 * For those of Doctrine's drivers that do not use PDO.
 *
 * @internal
 */
final class DoctrineSession implements Session
{
    public function __construct(private readonly Dbal $connection)
    {
    }

    public function driver(): string
    {
        $platform = $this->connection->getDatabasePlatform();
        return match (true) {
            $platform instanceof AbstractMySQLPlatform => 'mysql',
            $platform instanceof PostgreSQLPlatform => 'pgsql',
            $this->connection->getNativeConnection() instanceof \SQLite3 => 'sqlite',
            default => $platform::class,
        };
    }

    public function isPersistent(): bool
    {
        return array_key_exists('persistent', $this->connection->getParams());
    }

    public function run(string $sql): void
    {
        $this->connection->executeStatement($sql);
    }

    public function value(string $sql): string
    {
        return (string) $this->connection->fetchOne($sql);
    }

    public function rollBack(): void
    {
        $this->run('ROLLBACK');
    }
}
