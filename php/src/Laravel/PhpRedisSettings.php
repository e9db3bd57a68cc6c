<?php

declare(strict_types=1);

namespace DistLock\Laravel;

use Illuminate\Redis\Connectors\PhpRedisConnector;

/**
 * A connection's settings as Laravel's connector and phpredis read them.
 *
 * @internal
 */
final class PhpRedisSettings
{
    /**
     * @param list<array<mixed>> $nodes
     * @param array<string, mixed> $options
     */
    public static function url(
        #[\SensitiveParameter] array $nodes,
        #[\SensitiveParameter] array $options,
        bool $isCluster,
    ): string {
        $settings = $isCluster ? $options : $options + $nodes[0];
        $context = $settings['context'] ?? null;
        $ssl = $context['stream'] ?? $context['ssl'] ?? array_diff_key($context ?? [], ['auth' => 0]);
        // Stream options turn TLS on. Only newer connectors find them outside "stream".
        $impliesTls = isset($context['stream'])
            || ($ssl !== [] && method_exists(PhpRedisConnector::class, 'normalizeContext'));
        return RedisUrl::build(
            nodes: $isCluster ? $nodes : [$settings],
            isCluster: $isCluster,
            credentials: empty($settings['password'])
                ? self::credentials('', $context['auth'] ?? '')
                : self::credentials($settings['username'] ?? '', $settings['password']),
            database: $settings['database'] ?? 0,
            connectTimeout: $settings['timeout'] ?? 0,
            readTimeout: $settings['read_timeout'] ?? 0,
            ssl: $ssl,
            isTlsByDefault: $isCluster ? $context !== null : $impliesTls,
        );
    }

    /** @return array{mixed, mixed} */
    private static function credentials(mixed $user, #[\SensitiveParameter] mixed $auth): array
    {
        if (!is_array($auth)) {
            return [$user, $auth];
        }
        return count($auth) === 2
            ? [$auth['user'] ?? $auth[0] ?? '', $auth['pass'] ?? $auth[1] ?? '']
            : ['', $auth['pass'] ?? $auth[0] ?? ''];
    }
}
