<?php

declare(strict_types=1);

namespace DistLock\Torture;

use DistLock\Harness\{Clock, TempDir};

/** One round: faults, then calm, then the verdict. */
final class Run
{
    /** Once the faults stop, every worker must finish a job within this many seconds. */
    private const PROGRESS_BOUND = 8.0;
    private const EXIT_BOUND = 5.0;
    private const VIOLATIONS_SHOWN = 3;

    /** A run has shown nothing about fencing unless it had a late write for this many holds. It has about ten. */
    private const HOLDS_PER_LATE_WRITE = 1000;

    private const FORGETTINGS_FOR_A_SURVIVOR = 5;

    public function __construct(private readonly Settings $settings)
    {
    }

    /** True if every promise was kept. */
    public function execute(): bool
    {
        $started = Clock::now();
        // The upgrade step for a deploy beside the last release. The workers take it too.
        $this->settings->otherBuild === null || ini_set('distlock.prefix', '');
        $rig = new Rig($this->settings);
        $history = new History(TempDir::create() . '/history');
        $checker = new Checker($history);
        $crew = new Crew($this->settings, $rig, $history);
        $faults = new Faults($this->settings, $rig, $crew);
        $forgetting = new ForgettingFaults($this->settings, $rig, $crew, $history);
        $nemesis = new Nemesis($faults->ofWorkers(), $faults->ofServers(), $forgetting->all(), $this->settings);
        $tend = function () use ($crew, $history): void {
            usleep(10_000);
            $crew->replaceTheDead();
            $history->read();
        };

        // Checks come ever more rarely, so that a broken lock ends the round early at little cost to a sound one.
        $faultsBegan = Clock::now();
        $nextCheck = 1.0;
        while (Clock::now() < $faultsBegan + $this->settings->seconds && !$crew->violations) {
            $nemesis->step();
            $tend();
            if (Clock::now() > $faultsBegan + $nextCheck && $nextCheck < 60) {
                $nextCheck *= 1.3;
                if ($checker->violations()) {
                    break;
                }
            }
        }
        $nemesis->repairAll($tend);

        // In etcd an election starts every lease anew, and the places of dead waiters have to expire.
        $stalled = $this->awaitProgress($crew, $tend, self::PROGRESS_BOUND * ($rig->etcd ? 3 : 1));
        $crew->dismiss(self::EXIT_BOUND);
        $history->read();
        $violations = [...$checker->violations(), ...$crew->violations, ...$stalled, ...$rig->leftovers()];
        if ($this->settings->flaw === null) {
            array_push($violations, ...self::shortcomings($rig, $history, $checker));
        }
        $this->report($violations, $nemesis->log);
        printf(
            "%s, seed %d, %.0f s, %d late writes fenced off, %d holds outlived %d forgettings\n"
                . "%d holds, %d faults, %d violations\n",
            $this->settings->backend,
            $this->settings->seed,
            Clock::now() - $started,
            $checker->rejectedWrites,
            $checker->survivors,
            count($history->forgettings),
            count($history->ids),
            count($nemesis->log),
            count($violations),
        );
        return !$violations;
    }

    /** @return \Generator<string> what the run should have provoked, and did not */
    private static function shortcomings(Rig $rig, History $history, Checker $checker): \Generator
    {
        $least = $rig->backend->has('lease fence') ? intdiv(count($history->ids), self::HOLDS_PER_LATE_WRITE) : 0;
        if ($checker->rejectedWrites < $least) {
            yield "only $checker->rejectedWrites late writes were provoked, and so many holds need $least";
        }
        if ($checker->survivors === 0 && count($history->forgettings) >= self::FORGETTINGS_FOR_A_SURVIVOR) {
            yield 'no hold was seen to outlive a server that forgot it';
        }
    }

    /** @return list<string> */
    private function awaitProgress(Crew $crew, \Closure $tend, float $bound): array
    {
        $calm = hrtime(true);
        while ($crew->idleSince($calm) && hrtime(true) < $calm + $bound * 1e9) {
            $tend();
        }
        $stalled = fn (int $worker) => "worker $worker made no progress in $bound s of calm";
        return array_map($stalled, $crew->idleSince($calm));
    }

    /**
     * @param list<string> $violations
     * @param list<array{float, string}> $faults
     */
    private function report(array $violations, array $faults): void
    {
        foreach (array_slice($violations, 0, self::VIOLATIONS_SHOWN) as $violation) {
            echo "VIOLATION with seed {$this->settings->seed}: $violation\n";
            $when = preg_match_all('/ from ([\d.]+)/', $violation, $times) ? (float) max($times[1]) : INF;
            foreach (array_slice(array_filter($faults, fn (array $fault) => $fault[0] <= $when), -4) as $fault) {
                vprintf("  fault at %.6f: %s\n", $fault);
            }
        }
    }
}
