<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** PgBouncer in front of one database. DISTLOCK_PGBOUNCER names the program. */
final class PgBouncerServer extends Server
{
    /** @param string $mode session, transaction or statement */
    public function __construct(
        private readonly PostgresDatabase $database,
        private readonly string $mode = 'transaction',
        private readonly int $poolSize = 20,
    ) {
        parent::__construct();
    }

    /** The same database, through the pooler. */
    public function database(): PostgresDatabase
    {
        return new PostgresDatabase($this->port, $this->database->name);
    }

    public function url(): string
    {
        return $this->database()->url();
    }

    /** PgBouncer refuses to run as root. */
    protected function user(): ?string
    {
        return posix_geteuid() === 0 ? 'nobody' : null;
    }

    protected function prepare(): void
    {
        file_put_contents("$this->dir/pgbouncer.ini", <<<INI
            [databases]
            {$this->database->name} = host=127.0.0.1 port={$this->database->port} user=postgres
            [pgbouncer]
            listen_addr = 127.0.0.1
            listen_port = $this->port
            unix_socket_dir =
            auth_type = any
            pool_mode = $this->mode
            default_pool_size = $this->poolSize
            INI . "\n");
    }

    protected function command(): array
    {
        return [Binary::find('DISTLOCK_PGBOUNCER', 'pgbouncer'), "$this->dir/pgbouncer.ini"];
    }
}
