<?php

declare(strict_types=1);

// What the examples need besides the lock: a server, a directory and several processes.

namespace Examples;

/**
 * LOCK_URL, or else a directory for CacheLock. URLs separated by spaces are a quorum.
 *
 * @return string|list<string>
 */
function lockUrl(): string|array
{
    $urls = preg_split('/\s+/', (string) getenv('LOCK_URL'), flags: PREG_SPLIT_NO_EMPTY);
    return count($urls) > 1 ? $urls : $urls[0] ?? 'file://' . scratchDirectory() . '/locks';
}

/**
 * For an example that needs locks with a lease, which CacheLock does not have.
 *
 * @return string|list<string>
 */
function serverUrl(): string|array
{
    if (!getenv('LOCK_URL')) {
        fwrite(STDERR, "This example needs a server. Set LOCK_URL, for instance to redis://localhost\n");
        exit(2);
    }
    return lockUrl();
}

/** A new directory, removed when this process ends. */
function scratchDirectory(): string
{
    $path = sys_get_temp_dir() . '/distlock-example-' . bin2hex(random_bytes(6));
    mkdir($path);
    $owner = getmypid();
    register_shutdown_function(fn () => getmypid() === $owner && exec('rm -r ' . escapeshellarg($path)));
    return $path;
}

/** Ends this process as a power cut would, with no chance to release anything. */
function crash(): void
{
    posix_kill(getmypid(), SIGKILL);
}

/** Stands for a call to an API, and notes its start and its end in the log. */
function callApi(string $log): void
{
    file_put_contents($log, "+1\n", FILE_APPEND);
    usleep(200_000);
    file_put_contents($log, "-1\n", FILE_APPEND);
}

/** Says how many calls the log has, and how many of them ran at once. */
function describeCalls(string $log): string
{
    [$running, $most] = [0, 0];
    foreach (file($log) as $change) {
        $running += (int) $change;
        $most = max($most, $running);
    }
    return sprintf('%d calls, at most %d at once', count(file($log)) / 2, $most);
}

/** Runs $work(1) to $work($count), each in a process of its own, and waits for them all. */
function inProcesses(int $count, callable $work): void
{
    for ($number = 1; $number <= $count; $number++) {
        if (pcntl_fork() === 0) {
            $work($number);
            exit(0);
        }
    }
    $failed = false;
    while (pcntl_wait($status) > 0) {
        $failed = $failed || !in_array($status, [0, SIGKILL], true);
    }
    if ($failed) {
        exit(1);
    }
}
