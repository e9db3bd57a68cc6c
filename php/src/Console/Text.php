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

    public static function oneLine(string $text): string
    {
        return addcslashes($text, "\0..\37\177");
    }
}
