<?php

declare(strict_types=1);

namespace DistLock\Bench\Scenario;

use DistLock\Bench\{Deployment, Rounds};
use DistLock\Bench\Contender\Catalog;

/** Our unlock with a short queue and with a long one. Each holder joins the queue again, which keeps its length. */
final class Release implements Scenario
{
    public function run(Deployment $deployment, Rounds $rounds): array
    {
        $ours = Catalog::of($deployment)['distlock'];
        return $rounds->play(
            ['distlock-5' => 5, 'distlock-500' => 500],
            3,
            fn (int $waiters): array => (new Scramble($deployment, new Crowd($waiters + 1)))->run($ours),
            Contended::summarize(...),
        );
    }
}
