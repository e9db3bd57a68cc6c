<?php

declare(strict_types=1);

namespace DistLock\Bench\Scenario;

/** The workers that compete for one key. */
final class Crowd
{
    /**
     * @param float $think seconds from a worker's unlock to its next lock
     * @param float $readShare the part of all acquisitions, drawn at random, that only read
     * @param int $machines how many values of distlock.path the workers are split over
     */
    public function __construct(
        public readonly int $workers,
        public readonly float $think = 0.0,
        public readonly float $readShare = 0.0,
        public readonly int $permits = 1,
        public readonly int $machines = 1,
    ) {
    }
}
