<?php

declare(strict_types=1);

namespace DistLock\Harness;

final class Binary
{
    /** The program that the environment variable names, or else the first of $names that is installed. */
    public static function find(string $variable, string ...$names): string
    {
        $names = getenv($variable) ? [getenv($variable)] : $names;
        $directories = [...explode(':', (string) getenv('PATH')), '/usr/sbin', '/usr/local/sbin'];
        foreach ($names as $name) {
            $paths = str_contains($name, '/') ? [$name] : array_map(fn ($dir) => "$dir/$name", $directories);
            foreach ($paths as $path) {
                if (is_file($path) && is_executable($path)) {
                    return $path;
                }
            }
        }
        throw new \RuntimeException('Cannot find ' . implode(' or ', $names) . ". Install it, or set $variable.");
    }
}
