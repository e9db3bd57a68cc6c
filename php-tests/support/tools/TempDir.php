<?php

declare(strict_types=1);

namespace DistLock\Harness;

final class TempDir
{
    /** A new directory that other users can enter, removed when this process ends. */
    public static function create(): string
    {
        $path = sys_get_temp_dir() . '/distlock-' . bin2hex(random_bytes(5));
        mkdir($path);
        chmod($path, 0755);
        Cleanup::add(static fn () => self::remove($path));
        return $path;
    }

    public static function remove(string $path): void
    {
        clearstatcache();
        if (is_dir($path) && !is_link($path)) {
            @chmod($path, 0700);
            foreach (array_diff(scandir($path), ['.', '..']) as $name) {
                self::remove("$path/$name");
            }
            @rmdir($path);
        } else {
            @unlink($path);
        }
    }
}
