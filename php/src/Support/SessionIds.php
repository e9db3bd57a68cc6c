<?php

declare(strict_types=1);

namespace DistLock\Support;

/**
 * Laravel puts a session's ID into the name of its lock. The stored name must stay Laravel's, or the two
 * drivers would not exclude each other, so the ID is hidden wherever the name is shown.
 *
 * @internal
 */
final class SessionIds
{
    /** Enough to tell two sessions apart in a log, and 36 characters too few to use one. */
    public const SHOWN_CHARACTERS = 4;

    public static function isIn(#[\SensitiveParameter] string $name): bool
    {
        return preg_match('/session:[A-Za-z0-9]{40}$/D', $name) === 1;
    }

    public static function hideInName(#[\SensitiveParameter] string $name): string
    {
        return self::isIn($name) ? substr($name, 0, -40) . '...' . substr($name, -self::SHOWN_CHARACTERS) : $name;
    }
}
