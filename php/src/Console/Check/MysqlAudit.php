<?php

declare(strict_types=1);

namespace DistLock\Console\Check;

final class MysqlAudit extends SqlAudit
{
    public function __construct(private readonly bool $hasTable)
    {
    }

    public function warnings(ServerUrl $url): iterable
    {
        [$host, $port] = ServerUrl::split($url->option('socket', 'unix_socket') ?? $url->name(), 3306);
        // To PDO, localhost means its default socket.
        $host = strtr($host === 'localhost' ? '127.0.0.1' : $host, [';' => ';;']);
        $settings = $this->row(
            $url,
            $port === null ? "mysql:unix_socket=$host" : "mysql:host=$host;port=$port",
            ['socket', 'unix_socket', 'database', 'dbname', 'table'],
            'SELECT @@read_only + 0 AS is_read_only, @@innodb_flush_log_at_trx_commit AS flush',
        );
        if ($settings['is_read_only']) {
            yield 'it is read-only, like a replica, whose locks do not exclude those on the primary; use the primary';
        }
        if (($this->hasTable || $url->option('table') !== null) && in_array((int) $settings['flush'], [0, 2], true)) {
            yield 'it can forget locks in a crash; set innodb_flush_log_at_trx_commit to 1';
        }
    }
}
