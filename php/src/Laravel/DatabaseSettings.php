<?php

declare(strict_types=1);

namespace DistLock\Laravel;

/**
 * Writes the settings of one of Laravel's database connections as a URL. It opens no connection.
 *
 * @internal
 */
final class DatabaseSettings
{
    /** Beside Laravel's cache_locks, whose columns do not fit. */
    public const TABLE = 'distlock_locks';

    /** The end of the name of one of PDO's attributes => the option of the URL. */
    private const MYSQL_TLS = [
        'CA' => 'ssl-ca',
        'CAPATH' => 'ssl-capath',
        'CERT' => 'ssl-cert',
        'CIPHER' => 'ssl-cipher',
        'KEY' => 'ssl-key',
    ];

    /**
     * Null for a database that distlock has no backend for.
     *
     * @param array<string, mixed> $settings
     */
    public static function url(#[\SensitiveParameter] array $settings): ?string
    {
        [$scheme, $options] = match ($settings['driver'] ?? null) {
            'mysql', 'mariadb' => ['mysql', self::mysqlOptions($settings)],
            'pgsql' => ['postgres', self::postgresOptions($settings)],
            default => [null, []],
        };
        $options += [
            // Laravel picks any host of a list. Locks are only sure to meet if every process picks the same.
            'host' => current((array) ($settings['host'] ?? null)),
            'port' => $settings['port'] ?? null,
            'user' => $settings['username'] ?? null,
            'password' => $settings['password'] ?? null,
            'dbname' => $settings['database'] ?? null,
        ];
        $given = array_filter($options, fn (mixed $value): bool => !in_array($value, [null, false, ''], true));
        return $scheme === null ? null : "$scheme://?" . http_build_query($given, '', '&', PHP_QUERY_RFC3986);
    }

    /**
     * @param array<string, mixed> $settings
     * @return array<string, mixed>
     */
    private static function mysqlOptions(#[\SensitiveParameter] array $settings): array
    {
        // To PDO, "localhost" means its default socket.
        $socket = ($settings['unix_socket'] ?? null)
            ?: (($settings['host'] ?? null) === 'localhost' ? ini_get('pdo_mysql.default_socket') : null);
        if ($socket) {
            return ['unix_socket' => $socket, 'host' => null, 'port' => null];
        }
        $attribute = function (string $name) use ($settings): mixed {
            $constant = class_exists('Pdo\Mysql', false) ? "Pdo\\Mysql::ATTR_SSL_$name" : "PDO::MYSQL_ATTR_SSL_$name";
            return defined($constant) ? $settings['options'][constant($constant)] ?? null : null;
        };
        $tls = array_filter(array_map($attribute, array_flip(self::MYSQL_TLS)));
        $isUnverified = $tls !== [] && !($attribute('VERIFY_SERVER_CERT') ?? true);
        return $isUnverified ? $tls + ['tls_verify' => '0'] : $tls;
    }

    /**
     * @param array<string, mixed> $settings
     * @return array<string, mixed>
     */
    private static function postgresOptions(#[\SensitiveParameter] array $settings): array
    {
        return array_intersect_key($settings, array_flip(['sslmode', 'sslcert', 'sslkey', 'sslrootcert'])) + [
            'search_path' => implode(',', (array) ($settings['search_path'] ?? $settings['schema'] ?? [])),
            'port' => $settings['connect_via_port'] ?? $settings['port'] ?? null,
            'dbname' => $settings['connect_via_database'] ?? $settings['database'] ?? null,
        ];
    }
}
