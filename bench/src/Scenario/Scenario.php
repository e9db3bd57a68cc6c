<?php

declare(strict_types=1);

namespace DistLock\Bench\Scenario;

use DistLock\Bench\{Deployment, Rounds};

interface Scenario
{
    /** @return array<string, array<string, mixed>> figures by contender */
    public function run(Deployment $deployment, Rounds $rounds): array;
}
