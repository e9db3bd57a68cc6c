<?php

declare(strict_types=1);

namespace DistLock\Testing;

/** What tests need that the PHP builds of scripts/test --all may lack. A need that is not listed fails its test. */
final class Requirements
{
    /** The start of a backend whose name follows: in the call, or anywhere if the call takes a variable. */
    private const STARTS = '(?:(?:Backend::start|new SessionLocks).*|(?s:\A(?=.*Backend::start\(\$name).*))[\'"]';

    /** What is needed => how the source of a test shows it. */
    private const SIGNS = [
        'pdo_mysql' => '/Mysql(Server|Database)|SessionLocks::each\(\)|' . self::STARTS . 'mysql/',
        'pdo_pgsql' => '/Postgres(Server|Database)|PgBouncerServer|SessionLocks::each|' . self::STARTS . 'postgres/',
        // The demo and the examples fork, and code given to "php -r" has no bootstrap to name the signals.
        'pcntl' => '~pcntl_|/examples|scripts/demo|\bSIG[A-Z]+.*\'-r\'~s',
        'redis' => '/new \\\\?Redis\(/',
        'memcached' => '/new \\\\?Memcached\(/',
        'FFI' => '/\bFFI::/',
        'mbstring' => '/phpunit/i',
        'php-fpm' => '/FpmPool/',
    ];

    /** The harness reaches the SQL servers through PDO. */
    private const DRIVERS = ['mysql' => 'pdo_mysql', 'mysql-table' => 'pdo_mysql', 'postgres' => 'pdo_pgsql'];

    public static function lackedByBackend(string $backend): ?string
    {
        $driver = self::DRIVERS[$backend] ?? null;
        return $driver === null || self::has($driver) ? null : $driver;
    }

    public static function lackedByTest(string $source): ?string
    {
        foreach (self::SIGNS as $need => $sign) {
            if (preg_match($sign, $source) && !self::has($need)) {
                return $need;
            }
        }
        return null;
    }

    private static function has(string $need): bool
    {
        return $need === 'php-fpm' ? (bool) glob(dirname(PHP_BINARY, 2) . '/sbin/php-fpm*') : extension_loaded($need);
    }
}
