<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** PostgreSQL, with the user "postgres" and no password. DISTLOCK_POSTGRES names the program. */
class PostgresServer extends SqlServer
{
    protected const SHUTDOWN = SIGINT;

    /** @param array<string, string|int> $settings as in postgresql.conf */
    public function __construct(private readonly array $settings = [])
    {
        parent::__construct();
    }

    public function database(): PostgresDatabase
    {
        return new PostgresDatabase($this->port, 'test');
    }

    /** SIGQUIT is as abrupt as SIGKILL, but also ends the sessions and frees the shared memory. */
    public function kill(): void
    {
        $this->thaw();
        $this->process->signal(SIGQUIT);
        $this->process->wait();
    }

    /** Each session is a process of its own. */
    public function freeze(): void
    {
        parent::freeze();
        array_map(fn (int $pid) => posix_kill($pid, SIGSTOP), $this->process->children());
    }

    public function thaw(): void
    {
        array_map(fn (int $pid) => posix_kill($pid, SIGCONT), $this->process->children());
        parent::thaw();
    }

    /** Before version 16, the marker counts only if the statistics are newer than the start. */
    protected function endGrace(): void
    {
        $this->pdo()->exec("SELECT pg_stat_reset_shared('bgwriter'), pg_stat_reset_shared('archiver')");
        parent::endGrace();
    }

    /** PostgreSQL refuses to run as root. */
    protected function user(): ?string
    {
        return posix_geteuid() === 0 ? 'nobody' : null;
    }

    protected function prepare(): void
    {
        if ($this->user() !== null) {
            chown($this->dir, $this->user());
        }
        $this->runOrFail([
            dirname(realpath(self::program())) . '/initdb',
            ...["--pgdata=$this->dir/data", '--username=postgres', '--auth=trust'],
            ...['--encoding=UTF8', '--no-locale', '--no-sync'],
        ]);
    }

    protected function command(): array
    {
        $settings = $this->settings + [
            'listen_addresses' => '127.0.0.1',
            'port' => $this->port,
            'unix_socket_directories' => $this->dir,
            'max_connections' => 300,
            'fsync' => 'off',
        ];
        $options = array_map(fn ($name, $value) => "--$name=$value", array_keys($settings), $settings);
        return [self::program(), '-D', "$this->dir/data", ...$options];
    }

    private static function program(): string
    {
        $debian = glob('/usr/lib/postgresql/*/bin/postgres');
        rsort($debian, SORT_NATURAL);
        return Binary::find('DISTLOCK_POSTGRES', 'postgres', ...$debian);
    }
}
