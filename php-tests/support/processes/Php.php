<?php

declare(strict_types=1);

namespace DistLock\Harness;

final class Php
{
    /**
     * Runs a closure (see PortableClosure) as a whole script in a new PHP.
     *
     * @param array<string, string|int> $ini
     * @return array{int, string} exit status and output
     */
    public static function run(\Closure $script, array $ini = []): array
    {
        $code = base64_encode(serialize(new PortableClosure($script)));
        return Process::run([...self::command($ini), __DIR__ . '/script-main.php', $code]);
    }

    public static function isUnderValgrind(): bool
    {
        return str_contains((string) getenv('DISTLOCK_PHP_WRAPPER'), 'valgrind');
    }

    public static function isOnMusl(): bool
    {
        return str_contains((string) @file_get_contents('/proc/self/maps'), 'musl');
    }

    public static function isEmulated(): bool
    {
        return (bool) getenv('DISTLOCK_EMULATED');
    }

    /**
     * The command for a PHP that loads the extension at DISTLOCK_EXTENSION, if that is set.
     * DISTLOCK_PHP_WRAPPER names a program to run in place of this PHP.
     *
     * @param array<string, string|int> $ini
     * @return list<string>
     */
    public static function command(array $ini = []): array
    {
        return [getenv('DISTLOCK_PHP_WRAPPER') ?: PHP_BINARY, ...self::options($ini)];
    }

    /**
     * @param array<string, string|int> $ini
     * @return list<string>
     */
    public static function options(array $ini = []): array
    {
        $ini += ['display_errors' => 1, 'error_reporting' => E_ALL, 'html_errors' => 0, 'log_errors' => 0];
        // A test that reads a server's keys may set the prefix in its INI section, and its processes must agree.
        $ini += array_filter(['distlock.prefix' => get_cfg_var('distlock.prefix')], is_string(...));
        if (getenv('DISTLOCK_EXTENSION')) {
            $ini += ['extension' => getenv('DISTLOCK_EXTENSION')];
        }
        return array_merge(...array_map(fn ($name, $value) => ['-d', "$name=$value"], array_keys($ini), $ini));
    }
}
