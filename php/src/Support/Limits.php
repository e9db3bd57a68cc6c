<?php

declare(strict_types=1);

namespace DistLock\Support;

/**
 * Fits what the frameworks accept, which is any string and any time, into the extension's limits.
 *
 * @internal
 */
final class Limits
{
    /** The longest lease or wait that is not endless. */
    public const LONGEST_SECONDS = 10 * 365 * 86400.0;

    private const LONGEST_BYTES = 1024;

    public const RESERVED = '~distlock~';

    /** How much of a text stays before its hash, so that key patterns still match it. */
    private const READABLE_BYTES = 200;

    /**
     * Only the two together are stored, so moving the boundary keeps the key that other libraries use.
     *
     * @return array{string, string} prefix and key
     */
    public static function prefixAndKey(string $prefix, string $key): array
    {
        $name = $prefix . $key;
        if ($name === '' || strlen($name) > 2 * self::LONGEST_BYTES || str_contains($name, self::RESERVED)) {
            return ['', self::hashed($name)];
        }
        return self::fits($key) && strlen($prefix) <= self::LONGEST_BYTES
            ? [$prefix, $key]
            : [substr($name, 0, -self::LONGEST_BYTES), substr($name, -self::LONGEST_BYTES)];
    }

    public static function token(string $owner): string
    {
        return self::fits($owner) ? $owner : self::hashed($owner);
    }

    public static function fits(string $text): bool
    {
        return $text !== '' && strlen($text) <= self::LONGEST_BYTES && !str_contains($text, self::RESERVED);
    }

    /** A stored format: see docs/formats.md. */
    private static function hashed(string $text): string
    {
        return strtr(substr($text, 0, self::READABLE_BYTES), '~', '-') . '#sha256:' . hash('sha256', $text);
    }
}
