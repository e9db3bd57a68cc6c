<?php

declare(strict_types=1);

namespace DistLock\Console;

/** PHP lacks an extension, a function or a setting that the command needs. */
final class MissingExtension extends \RuntimeException
{
    /** Whether PHP failed for want of a function, as it does for one in disable_functions. */
    public static function explains(\Throwable $failure): bool
    {
        return $failure instanceof \Error && str_starts_with($failure->getMessage(), 'Call to undefined function');
    }

    public static function check(string ...$names): void
    {
        foreach ($names as $name) {
            if (!extension_loaded($name)) {
                throw new self(PHP_BINARY . " does not load the $name extension; install it, or enable it in php.ini");
            }
        }
    }
}
