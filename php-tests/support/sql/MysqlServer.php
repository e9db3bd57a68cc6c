<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** MariaDB or MySQL, with root and no password. DISTLOCK_MYSQLD names the program. */
class MysqlServer extends SqlServer
{
    /** @param list<string> $options for the command line */
    public function __construct(private readonly array $options = [])
    {
        parent::__construct();
    }

    public function database(): MysqlDatabase
    {
        return new MysqlDatabase($this->port, 'test');
    }

    public function socket(): string
    {
        return "$this->dir/mysql.sock";
    }

    protected function prepare(): void
    {
        $program = self::program();
        if (!str_contains(Process::run([$program, '--no-defaults', '--version'])[1], 'MariaDB')) {
            $this->runOrFail([$program, ...$this->storageOptions(), '--initialize-insecure']);
            return;
        }
        $installer = 'mariadb-install-db';
        $this->runOrFail([
            Binary::find('DISTLOCK_MARIADB_INSTALL_DB', dirname($program) . "/$installer", $installer),
            ...$this->storageOptions(),
            '--auth-root-authentication-method=normal',
            '--skip-test-db',
        ]);
    }

    protected function command(): array
    {
        return [
            self::program(),
            ...$this->storageOptions(),
            '--bind-address=127.0.0.1',
            "--port=$this->port",
            "--socket={$this->socket()}",
            '--max-connections=1000',
            '--loose-mysqlx=OFF',
            ...$this->options,
        ];
    }

    private static function program(): string
    {
        return Binary::find('DISTLOCK_MYSQLD', 'mariadbd', 'mysqld');
    }

    /** @return list<string> */
    private function storageOptions(): array
    {
        return [
            '--no-defaults',
            "--datadir=$this->dir/data",
            "--tmpdir=$this->dir",
            '--loose-innodb-log-file-size=16M',
            // Commits survive a crash of the server, which is all that can happen here.
            '--innodb-flush-log-at-trx-commit=2',
            ...(posix_geteuid() === 0 ? ['--user=root'] : []),
        ];
    }
}
