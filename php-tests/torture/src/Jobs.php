<?php

declare(strict_types=1);

namespace DistLock\Torture;

use DistLock\{BackendException, LostException};

/** Draws one job after another. A job is something to do with locks, and returns whether it got to hold one. */
final class Jobs
{
    public const KEYS = ['a', 'b', '{c}', 'd}{'];
    public const SEMAPHORE = 'pool';
    public const PERMITS = 3;

    /** Only this key is ever broken by forceUnlock(), which excuses its holders. */
    public const FORCED = 'forced';

    /** No job asks for a longer one. It ends within a grace period, so no fault excuses a job's hold. */
    public const LEASE = 1.0;

    /** @var list<\Closure(): bool> */
    private readonly array $menu;

    private readonly HandOverJobs $handOvers;

    public function __construct(private readonly Workplace $place, Loop $loop, string $directory)
    {
        $this->handOvers = new HandOverJobs($place, $directory);
        $leased = $place->backend->has('lease') ? [new LeaseJobs($place), $this->handOvers] : [];
        $kinds = [new PlainJobs($place, $loop), ...$leased];
        $this->menu = array_merge(...array_map(fn (object $kind) => $kind->menu(), $kinds));
    }

    public function runWhile(\Closure $goesOn): void
    {
        while ($goesOn()) {
            try {
                if ($this->runAny()) {
                    $this->place->journal->progress();
                }
            } catch (BackendException | LostException) {
                $this->place->pass(0.02);
            }
            $this->place->pass(Dice::between(0, 0.001));
        }
    }

    private function runAny(): bool
    {
        try {
            return $this->handOvers->takeOffer() || Dice::pick($this->menu)();
        } finally {
            // After an exception, the locks are released with their objects.
            $this->place->journal->endAll();
            $this->place->locks = [];
        }
    }
}
