<?php

declare(strict_types=1);

namespace DistLock\Console\Run;

use DistLock\Console\MissingExtension;

/** What the supervisor needs of PHP. It must not find out later, with the job running and the lock lost. */
final class Requirements
{
    /** Every function that it needs for processes, signals, streams and time. */
    private const FUNCTIONS = [
        'fclose', 'fgets', 'fread', 'fstat', 'fwrite', 'hrtime', 'ini_get', 'pack', 'pcntl_async_signals', 'pcntl_exec',
        'pcntl_fork', 'pcntl_get_last_error', 'pcntl_signal', 'pcntl_sigprocmask', 'pcntl_strerror', 'pcntl_waitpid',
        'pcntl_wexitstatus', 'pcntl_wifsignaled', 'pcntl_wifstopped', 'pcntl_wtermsig', 'posix_get_last_error',
        'posix_getpid', 'posix_kill', 'posix_setsid', 'register_shutdown_function', 'stream_get_meta_data',
        'stream_set_blocking', 'stream_set_timeout', 'stream_socket_pair', 'unpack', 'usleep',
    ];

    public static function ensure(): void
    {
        MissingExtension::check('distlock', 'pcntl', 'posix');
        $disabled = array_filter(self::FUNCTIONS, static fn (string $name): bool => !function_exists($name));
        if ($disabled !== []) {
            throw new MissingExtension(
                'run needs ' . implode(', ', $disabled) . ', which disable_functions turns off; '
                . 'start it with php -d disable_functions=',
            );
        }
        if (function_exists('set_time_limit')) {
            set_time_limit(0);
        } elseif (function_exists('ini_set')) {
            ini_set('max_execution_time', '0');
        }
        if ((int) ini_get('max_execution_time') !== 0) {
            throw new MissingExtension('run cannot lift max_execution_time, which would end the command; set it to 0');
        }
    }
}
