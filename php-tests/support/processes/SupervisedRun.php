<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** One `distlock run` of a shell script. */
final class SupervisedRun
{
    /** Prints the id of a child that would outlast any test, and waits for it. */
    public const LASTING = 'sleep 170 & echo $!; wait';

    /** Prints its id, then "term" for each TERM, and never ends by itself. */
    public const STUBBORN = 'trap "" TERM; sleep 170 & trap "echo term" TERM; echo $$; until wait; do :; done';

    public readonly Process $process;

    private readonly string $errorFile;

    /**
     * @param list<string|float> $options
     * @param array<string, string|int> $ini
     * @param list<string> $launcher a command that ends by running its arguments
     */
    public function __construct(
        Backend $backend,
        string $key,
        string $script,
        array $options = [],
        array $ini = [],
        array $launcher = [],
    ) {
        $table = $backend->arguments()['table'] ?? null;
        $this->errorFile = TempDir::create() . '/errors';
        $this->process = new Process(
            [
                ...[...$launcher, ...Php::command($ini), dirname(__DIR__, 3) . '/php/bin/distlock', 'run', $key],
                ...[...array_map(strval(...), $options), ...($table === null ? [] : ["--table=$table"])],
                ...['--', 'sh', '-c', $script],
            ],
            [0 => ['pipe', 'r'], 1 => ['socket'], 2 => ['file', $this->errorFile, 'w']],
            ['DISTLOCK_SERVER' => implode(',', $backend->urls)],
        );
        stream_set_timeout($this->process->pipes[1], (int) Clock::patience());
    }

    /** Whether that process exists and is no zombie. */
    public static function isAlive(int $pid): bool
    {
        return (bool) preg_match('/\) [^ZX] [^)]*$/', (string) @file_get_contents("/proc/$pid/stat"));
    }

    public function line(): string
    {
        return rtrim(fgets($this->process->pipes[1]) ?: throw new \AssertionError("No output: {$this->errors()}"));
    }

    /** The next line of output, which is a process id. */
    public function pid(): int
    {
        Expect::matches('/^\d+$/', $line = $this->line());
        return (int) $line;
    }

    public function send(string $line): void
    {
        fwrite($this->process->pipes[0], "$line\n");
    }

    /** The id of the watchdog, once there is exactly one and it is not $former. */
    public function watchdog(int $former = 0): int
    {
        $program = fn (int $pid) => @readlink("/proc/$pid/exe");
        return Clock::until(function () use ($program, $former) {
            $isFork = fn (int $child) => $program($child) === $program($this->process->pid);
            $forks = array_filter($this->process->children(), $isFork);
            return count($forks) === 1 && current($forks) !== $former ? current($forks) : 0;
        }, 'a watchdog');
    }

    /**
     * Standard output ends only when every process that has it open has ended.
     *
     * @return array{int, string} the exit status, and the rest of standard output
     */
    public function finish(): array
    {
        $output = stream_get_contents($this->process->pipes[1]);
        if (stream_get_meta_data($this->process->pipes[1])['timed_out']) {
            throw new \AssertionError("A process is still running after: $output");
        }
        return [$this->process->wait(), $output];
    }

    public function errors(): string
    {
        return file_get_contents($this->errorFile);
    }
}
