<?php

declare(strict_types=1);

namespace DistLock\Console\Run;

/**
 * Kills the job's process group when the supervisor and its watchdog have both died, as after `killall -9 php`.
 * It is a shell that waits for the end of a pipe. Start it first, so that each watchdog inherits that pipe.
 */
final class ShellWatchdog
{
    private const SCRIPT = 'trap "" HUP INT QUIT TERM TSTP USR1 USR2; echo; read -r line; kill -s KILL -- "-$1"';

    private const FUNCTIONS = ['proc_open', 'proc_get_status'];

    /** @param resource $process closes the pipe when it is freed */
    private function __construct(private readonly Child $child, private readonly mixed $process)
    {
    }

    /** Null on a host that allows no shell, where the job still has its first watchdog. */
    public static function start(Job $job): ?self
    {
        if (array_filter(self::FUNCTIONS, function_exists(...)) !== self::FUNCTIONS) {
            return null;
        }
        $command = ['/bin/sh', '-c', self::SCRIPT, 'watchdog', (string) $job->id];
        $process = @proc_open($command, [['pipe', 'r'], ['pipe', 'w'], ['redirect', 1]], $pipes, null, []);
        if ($process === false) {
            return null;
        }
        $child = new Child(proc_get_status($process)['pid'], $pipes[0]);
        // The line says that it ignores signals now.
        @fgets($pipes[1]);
        return new self($child, $process);
    }

    public function dismiss(): void
    {
        $this->child->kill();
    }
}
