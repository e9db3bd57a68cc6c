<?php

declare(strict_types=1);

namespace DistLock\Symfony;

/**
 * The DSNs of Symfony's StoreFactory that name one of its stores. The extension reads those that name a server.
 *
 * @internal
 */
final class Dsn
{
    /** Beside Symfony's lock_keys, whose columns do not fit. */
    public const TABLE = 'distlock_locks';

    private const SQL_SCHEME = '~^\s*(mysql[2i]?|mariadb|pdo[-_](?:my|pg)sql|pgsql|postgres(?:ql)?)(\+advisory)?:~i';

    private const WITHOUT_BACKEND = [
        'dynamodb', 'mongodb', 'mongodb+srv', 'mssql', 'null', 'oci', 'oci8', 'pdo_oci', 'sqlite', 'sqlite3', 'sqlsrv',
        'zookeeper',
    ];

    /**
     * @param string|list<string> $dsn
     * @param array<string, mixed> $options
     * @return array{string|list<string>, array<string, mixed>} the URL and the options for Lock::for()
     */
    public static function translate(#[\SensitiveParameter] string|array $dsn, array $options): array
    {
        $dsn = self::single($dsn);
        if (is_array($dsn)) {
            return [$dsn, $options];
        }
        if (preg_match(self::SQL_SCHEME, $dsn, $scheme)) {
            // To Symfony a plain SQL DSN means rows, which can outlive a request.
            $options['table'] ??= isset($scheme[2]) ? null : self::TABLE;
            $given = array_filter($options, fn (mixed $value): bool => $value !== null);
            return [preg_replace(self::SQL_SCHEME, '$1:', $dsn), $given];
        }
        $store = explode(':', $dsn, 2)[0];
        if (in_array($store, self::WITHOUT_BACKEND, true)) {
            throw new \ValueError("distlock has no backend for Symfony's \"$store\" store; keep that store for it");
        }
        [$scheme, $rest] = explode('://', $dsn, 2) + [1 => ''];
        return match ($scheme) {
            'flock' => ["file://$rest", $options],
            'semaphore' => ['memory://', self::prefixed(rawurldecode($rest), $options)],
            // Symfony's store of this name shares its locks with no other store.
            'in-memory' => ['memory://', self::prefixed(bin2hex(random_bytes(16)) . ':', $options)],
            default => [$dsn, $options],
        };
    }

    /** @param string|list<string> $dsn */
    public static function isSql(#[\SensitiveParameter] string|array $dsn): bool
    {
        return is_string($dsn = self::single($dsn)) && preg_match(self::SQL_SCHEME, $dsn);
    }

    /**
     * Symfony's names have no prefix, so the extension's default must not apply. One from php.ini does.
     *
     * @param array<string, mixed> $options
     * @return array<string, mixed>
     */
    public static function prefixed(string $more, array $options): array
    {
        return ['prefix' => ($options['prefix'] ?? ini_get('distlock.prefix')) . $more] + $options;
    }

    /**
     * @param string|list<string> $dsn
     * @return string|list<string>
     */
    private static function single(#[\SensitiveParameter] string|array $dsn): string|array
    {
        return is_array($dsn) && count($dsn) === 1 && is_string(current($dsn)) ? current($dsn) : $dsn;
    }
}
