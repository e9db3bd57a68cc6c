<?php

declare(strict_types=1);

namespace DistLock\Console;

use DistLock\Lock;

/** Makes text from users and servers fit to print. */
final class Text
{
    /**
     * For messages that quote an argument, which may be a URL in the wrong place. It must work without the
     * extension, so it repeats the words of the extension's src/redact.rs.
     */
    public static function withoutPasswords(string $message): string
    {
        $secretOption = '~((?:pass|pwd|auth|secret)[^\s=&;"]*=)[^&"]*~i';
        return preg_replace(['~://.*@~s', $secretOption], ['://***@', '$1***'], $message);
    }

    /** Writes one line to standard error, which may be closed. */
    public static function complain(string $message): void
    {
        $lines = array_map(self::printable(...), explode("\n", self::withoutPasswords($message)));
        @fwrite(STDERR, 'distlock: ' . implode("\n", $lines) . "\n");
    }

    /** Also escapes what only some terminals obey: controls beyond ASCII, and bytes that are not UTF-8. */
    public static function printable(string $text): string
    {
        $escape = fn (array $match): string => addcslashes($match[0], "\0..\37\177..\377");
        return preg_replace_callback('/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/u', $escape, $text) ?? $escape([$text]);
    }

    public static function json(mixed $value): string
    {
        return json_encode($value, JSON_INVALID_UTF8_SUBSTITUTE | JSON_UNESCAPED_SLASHES | JSON_THROW_ON_ERROR);
    }

    public static function duration(float $seconds): string
    {
        $whole = (int) $seconds;
        return match (true) {
            $seconds < 60 => sprintf('%.1Fs', $seconds),
            $seconds < 3600 => sprintf('%dm%02ds', intdiv($whole, 60), $whole % 60),
            default => sprintf('%dh%02dm', intdiv($whole, 3600), intdiv($whole, 60) % 60),
        };
    }

    /** A command has a name and no line. */
    public static function place(?string $file, ?int $line): string
    {
        return $file === null ? '-' : ($line === null ? $file : "$file:$line");
    }

    public static function lockName(Lock $lock): string
    {
        return 'lock "' . self::printable($lock->key()) . '"';
    }
}
