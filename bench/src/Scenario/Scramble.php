<?php

declare(strict_types=1);

namespace DistLock\Bench\Scenario;

use DistLock\Bench\{Child, Deployment, Statistics, Traffic};
use DistLock\Bench\Contender\Cycle;
use DistLock\Harness\Clock;

/** One round of a crowd on one key. The workers are killed when the window ends. */
final class Scramble
{
    private const WINDOW = 1.4;

    private const SECTION_MICROSECONDS = 1000;

    private readonly Logbook $logbook;

    private readonly string $key;

    /** Workers start at random moments within it, so that pollers are not in step. */
    private readonly float $leadIn;

    public function __construct(private readonly Deployment $deployment, private readonly Crowd $crowd)
    {
        $this->logbook = new Logbook($crowd->workers);
        $this->key = Cycle::freshKey();
        $this->leadIn = max(0.2, $crowd->workers * 0.002);
    }

    /** @return array<string, mixed> */
    public function run(\Closure $contender, float $window = self::WINDOW): array
    {
        [$gate, $opener] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
        $children = array_map(
            fn (int $worker): Child => new Child(fn () => $this->work($worker, $contender, $gate)),
            range(0, $this->crowd->workers - 1),
        );
        try {
            foreach ($children as $worker => $child) {
                $isReady = fn (): mixed => $child->hasEnded() ? $child->join() : $this->logbook->isReady($worker);
                Clock::until($isReady, 'a worker to connect');
            }
            stream_socket_shutdown($opener, STREAM_SHUT_WR);
            Clock::pass($this->leadIn);
            [$before, $start] = [Traffic::of($this->deployment), Clock::now()];
            Clock::pass($window);
            [$end, $after] = [Clock::now(), Traffic::of($this->deployment)];
            // Lets the window's last section be logged.
            Clock::pass(0.01);
            $died = count(array_filter($children, fn (Child $child): bool => $child->hasEnded()));
        } finally {
            array_map(fn (Child $child) => $child->signal(SIGKILL), $children);
            array_map(fn (Child $child) => $child->kill(), $children);
        }
        return $this->figures($start, $end, $before, $after) + ['errors' => $this->logbook->errors() + $died];
    }

    /** @param resource $gate */
    private function work(int $worker, \Closure $contender, mixed $gate): void
    {
        if ($this->crowd->machines > 1) {
            ini_set('distlock.path', "{$this->deployment->dir}/machine-" . $worker % $this->crowd->machines);
        }
        $cycle = Cycle::warmed($contender);
        $this->logbook->ready($worker);
        fread($gate, 1);
        Clock::pass(mt_rand() / mt_getrandmax() * $this->leadIn);
        [$turn, $errors] = [0, 0];
        while ($turn < Logbook::TURNS) {
            $current = $turn;
            // An attempt that fails before its section leaves its entry to the next one.
            $section = function () use ($worker, &$turn): void {
                $entered = Clock::now();
                usleep(self::SECTION_MICROSECONDS);
                $this->logbook->held($worker, $turn++, $entered, Clock::now());
            };
            $reads = mt_rand() < mt_getrandmax() * $this->crowd->readShare;
            $this->logbook->asked($worker, $current, $reads, Clock::now());
            try {
                Cycle::check($cycle($this->key, $section, Cycle::TTL, null, $reads));
                $this->logbook->released($worker, $current, Clock::now());
            } catch (\Exception $error) {
                $errors || fprintf(STDERR, "%s: %s\n", $error::class, ($error->getPrevious() ?? $error)->getMessage());
                $this->logbook->failed($worker, ++$errors);
            }
            Clock::pass($this->crowd->think);
        }
    }

    /** @return array<string, mixed> */
    private function figures(float $start, float $end, ?Traffic $before, ?Traffic $after): array
    {
        $turns = $this->logbook->turns();
        [$counts, $waits, $releases, $held] = [array_fill(0, $this->crowd->workers, 0), [], [], 0.0];
        foreach ($turns as $turn) {
            $entered = $turn->entered ?: INF;
            if ($entered < $start || $turn->asked >= $end) {
                continue;
            }
            // For a worker that is still waiting, this is a lower bound.
            $waits[] = (min($entered, $end) - $turn->asked) * 1e3;
            if ($entered < $end) {
                $counts[$turn->worker]++;
                $held += min($turn->left, $end) - $entered;
                $turn->released && $releases[] = ($turn->released - $turn->left) * 1e3;
            }
        }
        $sections = array_sum($counts);
        return [
            'sections/s' => $sections / ($end - $start),
            'held %' => 100 * $held / ($end - $start) / $this->crowd->permits,
            'wait p50 ms' => Statistics::median($waits),
            'wait p99 ms' => Statistics::percentile($waits, 99),
            'wait max ms' => Statistics::percentile($waits, 100),
            'release p50 ms' => Statistics::median($releases),
            'jain' => Statistics::jain($counts),
            'starved' => count(array_keys($counts, 0)),
            'requests/acq' => $after?->requestsSince($before, $sections),
            'commands/acq' => $after?->commandsSince($before, $sections),
            'overlaps' => Turn::overlaps($turns, $this->crowd->permits),
            'waits ms' => $waits,
        ];
    }
}
