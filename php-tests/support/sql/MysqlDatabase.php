<?php

declare(strict_types=1);

namespace DistLock\Harness;

final class MysqlDatabase extends Database
{
    private const UNKNOWN_THREAD = 1094;

    public function url(): string
    {
        return "mysql://root@{$this->address()}/$this->name";
    }

    public function pdo(): \PDO
    {
        return $this->connect($this->name);
    }

    public function sessions(): array
    {
        return $this->connect()
            ->query("SELECT id FROM information_schema.processlist WHERE db = '$this->name'")
            ->fetchAll(\PDO::FETCH_COLUMN);
    }

    public function wipe(): void
    {
        $this->killSessions();
        $pdo = $this->pdo();
        foreach ($pdo->query('SHOW TABLES')->fetchAll(\PDO::FETCH_COLUMN) as $table) {
            $pdo->exec("DELETE FROM `$table`");
        }
    }

    public function createIfMissing(): void
    {
        $this->connect()->exec("CREATE DATABASE IF NOT EXISTS $this->name");
    }

    public function endGrace(): void
    {
        $this->connect()->query('SHOW PRIVILEGES')->fetchAll();
    }

    protected function drop(): void
    {
        $this->connect()->exec("DROP DATABASE IF EXISTS $this->name");
    }

    protected function killSession(int $id): void
    {
        try {
            $this->connect()->exec("KILL $id");
        } catch (\PDOException $error) {
            if ($error->errorInfo[1] !== self::UNKNOWN_THREAD) {
                throw $error;
            }
        }
    }

    protected static function serverClass(): string
    {
        return MysqlServer::class;
    }

    private function connect(string $database = ''): \PDO
    {
        Requirements::mustBeDeclared('mysql');
        return new \PDO("mysql:host=127.0.0.1;port=$this->port;dbname=$database", 'root', '');
    }
}
