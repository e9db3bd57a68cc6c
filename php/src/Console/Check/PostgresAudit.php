<?php

declare(strict_types=1);

namespace DistLock\Console\Check;

final class PostgresAudit extends SqlAudit
{
    private const PASSED_ON = ['host', 'port', 'dbname', 'sslmode', 'sslrootcert', 'sslcert', 'sslkey'];

    public function warnings(ServerUrl $url): iterable
    {
        [$host, $port] = ServerUrl::split($url->name(), 5432);
        $parameters = array_intersect_key($url->options, array_flip(self::PASSED_ON))
            + array_filter(['host' => trim($host, '[]'), 'port' => $port, 'dbname' => $url->path[0] ?? null]);
        $dsn = 'pgsql:';
        foreach ($parameters as $name => $value) {
            $dsn .= "$name='" . addcslashes("$value", "'\\") . "' ";
        }
        if ($this->row($url, $dsn, self::PASSED_ON, 'SELECT pg_is_in_recovery() AS is_standby')['is_standby']) {
            yield 'it is a standby, whose locks do not exclude those on the primary; use the primary';
        }
    }
}
