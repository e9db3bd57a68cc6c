<?php

declare(strict_types=1);

namespace DistLock\Console\Check;

/** What the extension refuses by itself, such as Galera, needs no warning here. */
abstract class SqlAudit implements Audit
{
    /** Options that can be left out without sending the password elsewhere, or with less protection. */
    private const HARMLESS = ['timeout', 'connect_timeout', 'charset', 'serverversion', 'application_name'];

    /**
     * @param list<string> $understood the URL options that $dsn covers
     * @return array<string, mixed>
     */
    protected function row(ServerUrl $url, string $dsn, array $understood, string $query): array
    {
        $driver = strstr($dsn, ':', true);
        if (!extension_loaded("pdo_$driver")) {
            throw new \RuntimeException("that needs the pdo_$driver extension");
        }
        foreach (array_diff(array_keys($url->options), self::HARMLESS, $understood) as $option) {
            throw new \RuntimeException("this command cannot apply the option \"$option\"");
        }
        $database = new \PDO($dsn, $url->user, $url->password, [\PDO::ATTR_TIMEOUT => 5]);
        return $database->query($query)->fetch(\PDO::FETCH_ASSOC);
    }
}
