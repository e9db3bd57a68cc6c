<?php

declare(strict_types=1);

namespace DistLock\Harness;

abstract class SqlServer extends Server
{
    /** The signal for a clean shutdown, as the distributions' service files send it. */
    protected const SHUTDOWN = SIGTERM;

    /** A new server has no grace to wait out. After a restart it has. */
    public function __construct()
    {
        parent::__construct();
        $this->endGrace();
    }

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

    public function restartCleanly(): void
    {
        $this->process->signal(static::SHUTDOWN);
        $this->process->wait();
        $this->start();
    }

    protected function endGrace(): void
    {
        $this->database()->endGrace();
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
