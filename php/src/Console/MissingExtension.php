<?php

declare(strict_types=1);

namespace DistLock\Console;

final class MissingExtension extends \RuntimeException
{
    public static function check(string ...$names): void
    {
        foreach ($names as $name) {
            if (!extension_loaded($name)) {
                throw new self(PHP_BINARY . " does not load the $name extension; install it, or enable it in php.ini");
            }
        }
    }
}
