<?php

declare(strict_types=1);

namespace DistLock\Bench\Scenario;

use DistLock\Bench\{Deployment, Rounds};
use DistLock\Bench\Contender\Catalog;
use DistLock\Event;

use function DistLock\listen;

/** Our uncontended cycle, without a listener and with one that does nothing. */
final class Listener implements Scenario
{
    public function run(Deployment $deployment, Rounds $rounds): array
    {
        $contenders = [];
        foreach (array_filter(Catalog::of($deployment), Catalog::isOurs(...), ARRAY_FILTER_USE_KEY) as $name => $ours) {
            $contenders[$name] = $ours;
            $contenders["$name-listener"] = function () use ($ours): \Closure {
                listen(function (Event $event): void {
                });
                return $ours();
            };
        }
        return Uncontended::race($deployment, $rounds, $contenders);
    }
}
