<?php

declare(strict_types=1);

namespace DistLock\Console;

/** Makes text from users and servers fit to print. */
final class Text
{
    /** For messages that quote an argument, which may be a URL in the wrong place. */
    public static function withoutPasswords(string $message): string
    {
        return preg_replace(['~://.*@~s', '~(password=)[^&"]*~i'], ['://***@', '$1***'], $message);
    }

    /** Writes one line to standard error, which may be closed. */
    public static function complain(string $message): void
    {
        @fwrite(STDERR, 'distlock: ' . self::withoutPasswords($message) . "\n");
    }

    /** Also escapes what only some terminals obey: controls beyond ASCII, and bytes that are not UTF-8. */
    public static function printable(string $text): string
    {
        $escape = fn (array $match): string => addcslashes($match[0], "\0..\37\177..\377");
        return preg_replace_callback('/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/u', $escape, $text) ?? $escape([$text]);
    }

    public static function oneLine(string $text): string
    {
        return addcslashes($text, "\0..\37\177");
    }
}
