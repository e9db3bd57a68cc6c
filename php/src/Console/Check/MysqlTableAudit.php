<?php

declare(strict_types=1);

namespace DistLock\Console\Check;

final class MysqlTableAudit implements Audit
{
    /** With any other option, the password could go elsewhere, or with less protection than was asked for. */
    private const UNDERSTOOD = ['socket', 'unix_socket', 'timeout', 'connect_timeout', 'charset', 'serverversion'];

    public function warnings(ServerUrl $url): iterable
    {
        if (!extension_loaded('pdo_mysql')) {
            throw new \RuntimeException('that needs the pdo_mysql extension');
        }
        foreach (array_diff(array_keys($url->options), self::UNDERSTOOD) as $option) {
            throw new \RuntimeException("this command cannot apply the option \"$option\"");
        }
        [$host, $port] = ServerUrl::split($url->option('socket', 'unix_socket') ?? $url->name(), 3306);
        // To PDO, localhost means its default socket.
        $host = strtr($host === 'localhost' ? '127.0.0.1' : $host, [';' => ';;']);
        $dsn = $port === null ? "mysql:unix_socket=$host" : "mysql:host=$host;port=$port";
        $database = new \PDO($dsn, $url->user, $url->password, [\PDO::ATTR_TIMEOUT => 5]);
        if (in_array((int) $database->query('SELECT @@innodb_flush_log_at_trx_commit')->fetchColumn(), [0, 2], true)) {
            yield 'it can forget locks in a crash; set innodb_flush_log_at_trx_commit to 1';
        }
    }
}
