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
    private const WITHOUT_BACKEND = [
        'dynamodb', 'mongodb', 'mongodb+srv', 'mssql', 'null', 'oci', 'oci8', 'pdo_oci', 'sqlite', 'sqlite3', 'sqlsrv',
        'zookeeper',
    ];

    /**
     * @param array<string, mixed> $options
     * @return array{string, array<string, mixed>} the URL and the options for Lock::for()
     */
    public static function translate(#[\SensitiveParameter] string $dsn, array $options): array
    {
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
            default => [preg_replace('~^(pgsql|postgres|postgresql)\+advisory:~', '$1:', $dsn), $options],
        };
    }

    /**
     * @param array<string, mixed> $options
     * @return array<string, mixed>
     */
    private static function prefixed(string $more, array $options): array
    {
        return ['prefix' => ($options['prefix'] ?? ini_get('distlock.prefix')) . $more] + $options;
    }
}
