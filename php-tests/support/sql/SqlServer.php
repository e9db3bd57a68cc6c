<?php

declare(strict_types=1);

namespace DistLock\Harness;

abstract class SqlServer extends Server
{
    /** The database "test", which exists from the start. */
    abstract public function database(): Database;

    public function url(): string
    {
        return $this->database()->url();
    }

    public function pdo(): \PDO
    {
        return $this->database()->pdo();
    }

    /** These servers listen before they take queries. */
    protected function isReady(): bool
    {
        try {
            $this->database()->createIfMissing();
            return true;
        } catch (\PDOException $error) {
            return $error->getMessage() === 'could not find driver' ? throw $error : false;
        }
    }
}
