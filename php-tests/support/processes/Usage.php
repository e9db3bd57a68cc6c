<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** What a process uses, from Linux's /proc. */
final class Usage
{
    /** Bytes of private memory in use. Under valgrind or qemu that says nothing about the program, and is 0. */
    public static function memory(int|string $pid = 'self'): int
    {
        preg_match('/^RssAnon:\s*(\d+) kB/m', file_get_contents("/proc/$pid/status"), $match);
        return Php::isUnderValgrind() || Php::isEmulated() ? 0 : 1024 * (int) $match[1];
    }

    /** qemu's own thread is not counted. */
    public static function threads(int|string $pid = 'self'): int
    {
        return count(glob("/proc/$pid/task/*")) - (int) Php::isEmulated();
    }

    /** @return list<string> */
    public static function threadNames(int|string $pid = 'self'): array
    {
        $name = fn (string $file) => rtrim((string) @file_get_contents($file));
        return array_map($name, glob("/proc/$pid/task/*/comm"));
    }

    /** @return list<string> what each open descriptor points to */
    public static function descriptors(int|string $pid = 'self'): array
    {
        return array_values(array_filter(array_map(fn (string $link) => @readlink($link), glob("/proc/$pid/fd/*"))));
    }
}
