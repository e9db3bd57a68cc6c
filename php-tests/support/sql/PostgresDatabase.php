<?php

declare(strict_types=1);

namespace DistLock\Harness;

final class PostgresDatabase extends Database
{
    public function url(): string
    {
        return "postgres://postgres@{$this->address()}/$this->name";
    }

    public function pdo(): \PDO
    {
        return $this->connect($this->name);
    }

    public function sessions(): array
    {
        return $this->connect()
            ->query("SELECT pid FROM pg_stat_activity WHERE datname = '$this->name' AND client_port IS NOT NULL")
            ->fetchAll(\PDO::FETCH_COLUMN);
    }

    public function wipe(): void
    {
        $this->killSessions();
        $pdo = $this->pdo();
        $tables = $pdo->query("SELECT tablename FROM pg_tables WHERE schemaname = 'public'");
        foreach ($tables->fetchAll(\PDO::FETCH_COLUMN) as $table) {
            $pdo->exec("DELETE FROM \"$table\"");
        }
    }

    public function createIfMissing(): void
    {
        $pdo = $this->connect();
        if (!$pdo->query("SELECT 1 FROM pg_database WHERE datname = '$this->name'")->fetch()) {
            $pdo->exec("CREATE DATABASE $this->name");
        }
    }

    public function endGrace(): void
    {
        $this->pdo()->exec('SELECT count(*) FROM information_schema.sql_sizing');
    }

    protected function drop(): void
    {
        $this->connect()->exec("DROP DATABASE IF EXISTS $this->name WITH (FORCE)");
    }

    protected function killSession(int $id): void
    {
        $this->connect()->exec("SELECT pg_terminate_backend($id)");
    }

    protected static function serverClass(): string
    {
        return PostgresServer::class;
    }

    private function connect(string $database = 'postgres'): \PDO
    {
        Requirements::mustBeDeclared('postgres');
        return new \PDO("pgsql:host=127.0.0.1;port=$this->port;dbname=$database", 'postgres');
    }
}
