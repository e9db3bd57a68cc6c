<?php

declare(strict_types=1);

namespace DistLock\Torture;

use DistLock\Harness\{Backend, BackendTable, Clock};

/** One PHP process under test. Signals make it fork, die of a fatal error, or stop, wherever it is. */
final class Worker
{
    public const FORK = SIGUSR1;
    public const FATAL_ERROR = SIGUSR2;
    public const STOP = SIGTERM;
    public const FATAL_MESSAGE = 'Allowed memory size';

    private const REQUEST_SECONDS = 0.3;
    private const HOLDS_PER_REQUEST = 10_000;

    /** @param int $fibers how many run jobs side by side; 0 for plain blocking code */
    public function __construct(
        private readonly int $number,
        private readonly Settings $settings,
        private readonly Backend $backend,
        private readonly string $historyPath,
        private readonly int $fibers,
        private readonly bool $isKeeper,
    ) {
    }

    public function run(): void
    {
        mt_srand(crc32("{$this->settings->seed} $this->number"));
        $loop = new Loop();
        $owners = max(1, $this->fibers);
        $firstHolds = array_map(fn (int $n) => $n * intdiv(History::HOLDS_PER_WORKER, $owners), range(0, $owners - 1));
        $journals = array_map(fn (int $first) => new Journal($this->historyPath, $this->number, $first), $firstHolds);
        $pass = $this->fibers ? $loop->sleep(...) : self::sleep(...);
        $places = array_map(fn (Journal $journal) => $this->workplace($journal, $pass), $journals);
        $jobs = array_map(fn (Workplace $place) => $this->jobs($place, $loop), $places);
        $isStopping = false;
        pcntl_async_signals(true);
        pcntl_signal(SIGCHLD, SIG_IGN);
        pcntl_signal(self::FORK, fn () => $this->fork(...$places));
        pcntl_signal(self::FATAL_ERROR, fn () => self::fail(...$journals));
        pcntl_signal(self::STOP, function () use (&$isStopping): void {
            $isStopping = true;
        });
        // No class can be loaded while the descriptors are used up.
        array_map(class_exists(...), [BackendTable::class, Clock::class]);
        echo "ready\n";
        $goesOn = function () use (&$isStopping): bool {
            return !$isStopping;
        };
        $tasks = array_map(fn (Jobs|Keeper $own) => fn () => $own->runWhile($goesOn), $jobs);
        $this->fibers ? $loop->run(...$tasks) : $tasks[0]();
    }

    /** One request on a thread of the embed host. Signals would hit every thread, so its fatal error comes by chance. */
    public function serveRequest(int $request): void
    {
        mt_srand(crc32("{$this->settings->seed} $this->number $request"));
        $journal = new Journal($this->historyPath, $this->number, $request * self::HOLDS_PER_REQUEST);
        $end = microtime(true) + self::REQUEST_SECONDS;
        $failsAt = Dice::oneIn(5) ? $end - Dice::between(0, self::REQUEST_SECONDS) : INF;
        echo "ready\n";
        $pass = fn (float $seconds) => microtime(true) > $failsAt ? self::fail($journal) : self::sleep($seconds);
        $this->jobs($this->workplace($journal, $pass), new Loop())->runWhile(fn () => microtime(true) < $end);
    }

    private function workplace(Journal $journal, \Closure $pass): Workplace
    {
        return new Workplace($this->backend, $journal, $this->settings, $pass);
    }

    private function jobs(Workplace $place, Loop $loop): Jobs|Keeper
    {
        return $this->isKeeper ? new Keeper($place) : new Jobs($place, $loop, dirname($this->historyPath));
    }

    private static function sleep(float $seconds): void
    {
        usleep((int) ($seconds * 1e6));
    }

    private static function fail(Journal ...$journals): void
    {
        array_map(fn (Journal $journal) => $journal->endAll(), $journals);
        str_repeat('x', 1 << 30);
    }

    /** The child goes through PHP's whole shutdown, with its parent's lock objects. */
    private function fork(Workplace ...$places): void
    {
        if (pcntl_fork() !== 0) {
            return;
        }
        foreach (array_merge(...array_column($places, 'locks')) as $lock) {
            if ($lock->holdCount() > 0 || $lock->unlock()) {
                echo "A forked child owned its parent's lock\n";
            }
        }
        exit(0);
    }
}
