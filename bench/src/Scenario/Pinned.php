<?php

declare(strict_types=1);

namespace DistLock\Bench\Scenario;

use DistLock\Bench\{Deployment, Rounds};
use DistLock\Harness\Process;

/** As Uncontended, with client and server on one core. No time then goes to waking a core, so CPU costs show. */
final class Pinned implements Scenario
{
    public function run(Deployment $deployment, Rounds $rounds): array
    {
        preg_match('/^Cpus_allowed_list:.*?(\d+)$/m', file_get_contents('/proc/self/status'), $lastCore);
        foreach ([getmypid(), ...array_map(fn (object $server): int => $server->pid(), $deployment->servers)] as $pid) {
            [$status, $output] = Process::run(['taskset', '--all-tasks', '--cpu-list', '--pid', $lastCore[1], "$pid"]);
            $status === 0 || throw new \LogicException("taskset failed: $output");
        }
        return (new Uncontended())->run($deployment, $rounds);
    }
}
