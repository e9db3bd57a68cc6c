<?php

declare(strict_types=1);

namespace DistLock\Support;

/**
 * How long a call waits that is given no `wait` of its own.
 *
 * @internal
 */
final class Waits
{
    /** The extension's default for retryInterval. */
    private const RETRY_INTERVAL = 0.1;

    /**
     * Puts a lock's options over the defaults, and expresses `wait` as the options that the extension has.
     *
     * @param array<string, mixed> $options
     * @param array<string, mixed> $defaults
     * @return array<string, mixed>
     */
    public static function merge(array $options, array $defaults): array
    {
        if (isset($options['wait'], $options['retryCount'])) {
            throw new \ValueError('$wait and $retryCount both limit the wait; pass only one');
        }
        $wait = $options['wait'] ?? (isset($options['retryCount']) ? null : $defaults['wait'] ?? null);
        $merged = array_diff_key($options + $defaults, ['wait' => null]);
        if ($wait === null) {
            return $merged;
        }
        $wait = is_numeric($wait) ? (float) $wait : throw new \TypeError('$wait must be of type ?float');
        if (!($wait >= 0)) {
            throw new \ValueError('$wait must be 0 or more seconds');
        }
        $interval = $merged['retryInterval'] ?? self::RETRY_INTERVAL;
        if (!is_numeric($interval) || !((float) $interval > 0)) {
            // The lock's constructor says what is wrong with it.
            return $merged;
        }
        if ($wait === INF && self::limit(INF) === INF) {
            // With no limit at all, a wait for this thread's own lock is reported as a deadlock.
            return ['retryCount' => null] + $merged;
        }
        $wait = min($wait, Limits::LONGEST_SECONDS);
        $count = (int) ceil($wait / (float) $interval);
        return ['retryCount' => $count, 'retryInterval' => $count === 0 ? $interval : $wait / $count] + $merged;
    }

    /** @param array{retryCount?: ?int, retryInterval?: ?float, ...} $options from merge(), which a lock accepts */
    public static function retryLimit(array $options): float
    {
        return isset($options['retryCount'])
            ? $options['retryCount'] * ($options['retryInterval'] ?? self::RETRY_INTERVAL)
            : INF;
    }

    /** The limit that the extension makes of a lock's own and of the ini settings. */
    public static function limit(float $retryLimit): float
    {
        if (Ini::text('distlock.max_wait') !== null) {
            return min($retryLimit, Ini::seconds('distlock.max_wait') ?? INF);
        }
        $executionTime = (int) ini_get('max_execution_time');
        return $retryLimit === INF && $executionTime > 0 ? (float) $executionTime : $retryLimit;
    }
}
