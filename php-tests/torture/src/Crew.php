<?php

declare(strict_types=1);

namespace DistLock\Torture;

use DistLock\Harness\{Clock, EmbedHost, Php, Process};

/** The worker processes. It replaces those that a fault ended, and reports any other end. */
final class Crew
{
    public const SIZE = 8;

    /** Beside the others, where servers forget. Only ForgettingFaults touches them. */
    public const KEEPER_SEATS = [8, 9];

    private const DEATH_BOUND = 15.0;

    private const FIBER_SEATS = [1, 5];
    private const FIBERS = 3;

    /** With --threads, these are embed hosts. */
    private const HOST_SEATS = [2, 6];
    private const REQUESTS_PER_THREAD = 5;

    /** With --beside, these run the other build. */
    private const OTHER_BUILD_SEATS = [0, 3, 7];

    /** All that a sound worker prints, beside the fatal error that it is told to have. */
    private const EXPECTED_OUTPUT = '/^(ready|(PHP )?Warning: .*(could not release lock|lock .* was lost).*|)$/';

    /** @var list<string> */
    public array $violations = [];

    /** @var array<int, array{number: int, process: Process, requests: int, doomedAt?: float}> by seat */
    private array $seats = [];

    private int $hired = 0;

    public function __construct(
        private readonly Settings $settings,
        private readonly Rig $rig,
        private readonly History $history,
    ) {
        $keepers = $settings->hasKeepers() ? self::KEEPER_SEATS : [];
        array_map($this->hire(...), [...range(0, self::SIZE - 1), ...$keepers]);
    }

    /** Null until the worker has its signal handlers. */
    public function process(int $seat): ?Process
    {
        $isReady = str_starts_with($this->output($seat), 'ready') && !$this->isDoomed($seat);
        return $isReady ? $this->seats[$seat]['process'] : null;
    }

    public function number(int $seat): int
    {
        return $this->seats[$seat]['number'];
    }

    public function isHost(int $seat): bool
    {
        return $this->settings->threads > 0 && in_array($seat, self::HOST_SEATS, true);
    }

    /** Sends a signal that must end the worker. */
    public function doom(int $seat, int $signal): void
    {
        $this->seats[$seat]['doomedAt'] = Clock::now();
        $this->seats[$seat]['process']->signal($signal);
    }

    public function replaceTheDead(): void
    {
        foreach ($this->seats as $seat => ['process' => $process]) {
            $isDoomed = $this->isDoomed($seat);
            if (!$process->isRunning()) {
                $this->examine($seat, $isDoomed ? [255, 128 + SIGKILL, 128 + Worker::FATAL_ERROR] : []);
                $this->hire($seat);
            } elseif ($isDoomed) {
                $this->insist($seat);
            } elseif ($this->isHost($seat)) {
                $this->sendRequests($seat);
            }
        }
    }

    /** @return list<int> the workers that have finished no job since that time */
    public function idleSince(int $time): array
    {
        $numbers = array_map($this->number(...), range(0, self::SIZE - 1));
        return array_values(array_filter($numbers, fn (int $n) => ($this->history->progress[$n] ?? 0) < $time));
    }

    public function dismiss(float $within): void
    {
        $deadline = Clock::now() + $within;
        foreach ($this->seats as $seat => ['process' => $process]) {
            $this->isHost($seat) ? fclose($process->pipes[0]) : $process->signal(Worker::STOP);
        }
        foreach ($this->seats as $seat => ['number' => $number, 'process' => $process]) {
            try {
                $process->wait(max(0, $deadline - Clock::now()));
                $this->examine($seat, [0, 255, 128 + Worker::STOP, 128 + SIGKILL]);
            } catch (\RuntimeException) {
                $this->violations[] = "worker $number hangs: it did not stop within $within s";
                $process->kill();
            }
        }
    }

    private function isDoomed(int $seat): bool
    {
        return isset($this->seats[$seat]['doomedAt']);
    }

    /** PHP drops a signal that arrives while an exception unwinds. */
    private function insist(int $seat): void
    {
        ['number' => $number, 'process' => $process, 'doomedAt' => $doomedAt] = $this->seats[$seat];
        if (Clock::now() > $doomedAt + self::DEATH_BOUND) {
            $this->violations[] = "worker $number hangs: it outlived a fatal signal by " . self::DEATH_BOUND . ' s';
            $this->doom($seat, SIGKILL);
        } elseif (Clock::now() > $doomedAt + 1 && !str_contains($this->output($seat), Worker::FATAL_MESSAGE)) {
            $process->signal(Worker::FATAL_ERROR);
        }
    }

    private function hire(int $seat): void
    {
        $fibers = in_array($seat, self::FIBER_SEATS, true) ? self::FIBERS : 0;
        $isKeeper = in_array($seat, self::KEEPER_SEATS, true);
        $backend = $isKeeper ? $this->rig->withDefaults : $this->rig->backend;
        $worker = new Worker(++$this->hired, $this->settings, $backend, $this->history->path, $fibers, $isKeeper);
        $ini = ['distlock.ttl' => $isKeeper ? Keeper::LEASE : Jobs::LEASE, 'memory_limit' => '64M'];
        $ini += $this->settings->otherBuild === null ? [] : ['distlock.prefix' => ''];
        if ($this->settings->otherBuild !== null && in_array($seat, self::OTHER_BUILD_SEATS, true)) {
            $ini['extension'] = realpath($this->settings->otherBuild);
        }
        $log = ['file', "{$this->history->path}.$this->hired.log", 'a'];
        $arguments = [dirname(__DIR__) . '/worker.php', base64_encode(serialize($worker))];
        if ($this->isHost($seat)) {
            // The ini files at hand are another PHP's.
            $noIniFiles = ['PHP_INI_SCAN_DIR' => '/dev/null'];
            $ini += ['extension' => getenv('DISTLOCK_ZTS_EXTENSION'), 'distlock.path' => ini_get('distlock.path')];
            $host = EmbedHost::command($this->settings->threads, self::REQUESTS_PER_THREAD, $ini);
            $process = new Process([...$host, ...$arguments], [['pipe', 'r'], $log, $log], $noIniFiles);
        } else {
            $process = new Process([...Php::command($ini), ...$arguments], [1 => $log, 2 => $log]);
        }
        $this->seats[$seat] = ['number' => $this->hired, 'process' => $process, 'requests' => 0];
    }

    /** Keeps every thread of a host busy. It prints a NUL after each request. */
    private function sendRequests(int $seat): void
    {
        $wanted = substr_count($this->output($seat), "\0") + $this->settings->threads;
        while ($this->seats[$seat]['requests'] < $wanted) {
            @fwrite($this->seats[$seat]['process']->pipes[0], $this->seats[$seat]['requests']++ . "\n");
        }
    }

    private function output(int $seat): string
    {
        return file_get_contents("{$this->history->path}.{$this->seats[$seat]['number']}.log");
    }

    /** @param list<int> $expectedStatuses */
    private function examine(int $seat, array $expectedStatuses): void
    {
        ['number' => $number, 'process' => $process] = $this->seats[$seat];
        $mayFail = $this->isDoomed($seat) || $this->isHost($seat);
        $lines = preg_grep(self::EXPECTED_OUTPUT, preg_split('/[\n\0]/', $this->output($seat)), PREG_GREP_INVERT);
        $lines = array_filter($lines, fn (string $line) => !$mayFail || !str_contains($line, Worker::FATAL_MESSAGE));
        if ($lines || !in_array($process->wait(), $expectedStatuses, true)) {
            $headline = "worker $number misbehaved, and ended with status {$process->wait()}";
            $this->violations[] = implode("\n  ", [$headline, ...array_slice($lines, 0, 8)]);
        }
    }
}
