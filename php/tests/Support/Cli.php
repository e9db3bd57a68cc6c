<?php

declare(strict_types=1);

namespace DistLock\Tests\Support;

use DistLock\Harness\Php;
use DistLock\Harness\Process;
use DistLock\Harness\TempDir;

/** One run of bin/distlock. */
final class Cli
{
    public readonly Process $process;

    private readonly string $errorFile;

    /**
     * @param list<string> $arguments
     * @param array<string, string> $environment
     */
    public function __construct(array $arguments, string $server = '', array $environment = [])
    {
        $this->errorFile = TempDir::create() . '/errors';
        $this->process = new Process(
            [...Php::command(), __DIR__ . '/../../bin/distlock', ...$arguments],
            [0 => ['pipe', 'r'], 1 => ['socket'], 2 => ['file', $this->errorFile, 'w']],
            ['DISTLOCK_SERVER' => $server] + $environment,
        );
    }

    public function line(): string
    {
        return rtrim((string) fgets($this->process->pipes[1]), "\n");
    }

    /**
     * Standard output ends only when every process that has it open has ended.
     *
     * @return array{int, string, string} exit status, the rest of standard output, standard error
     */
    public function finish(): array
    {
        $output = stream_get_contents($this->process->pipes[1]);
        if (stream_get_meta_data($this->process->pipes[1])['timed_out']) {
            throw new \RuntimeException("A process is still running after: $output");
        }
        return [$this->process->wait(), $output, file_get_contents($this->errorFile)];
    }
}
