<?php

declare(strict_types=1);

namespace DistLock\Support;

/**
 * Reads the extension's ini settings. Without the extension, none is given.
 *
 * @internal
 */
final class Ini
{
    /** Null if the setting is not given. ini_get() could not tell that from an empty one. */
    public static function text(string $setting): ?string
    {
        $settings = extension_loaded('distlock') ? ini_get_all('distlock', details: false) : [];
        return isset($settings[$setting]) ? (string) ini_get($setting) : null;
    }

    /** Null if the setting is empty. */
    public static function seconds(string $setting): ?float
    {
        [$text, $time] = [strtolower((string) ini_get($setting)), []];
        if (!preg_match('/^\s*([\d.]+(?:e[-+]?\d+)?|inf)\s*(ms|m|h)?/', $text, $time)) {
            return null;
        }
        $unit = ['ms' => 0.001, 'm' => 60, 'h' => 3600][$time[2] ?? ''] ?? 1;
        return is_numeric($time[1]) ? (float) $time[1] * $unit : INF;
    }
}
