<?php

declare(strict_types=1);

namespace DistLock\Console\Top;

use DistLock\Activity;
use DistLock\Support\SessionIds;

/** The holds and waits of one key on one server. */
final class KeyActivity implements \JsonSerializable
{
    /** @var list<Activity> the oldest first */
    public array $holders = [];

    /** @var list<Activity> the oldest first */
    public array $waiters = [];

    public bool $isInCycle = false;

    public function __construct(
        public readonly string $key,
        public readonly string $backend,
        public readonly string $server,
    ) {
    }

    /** @return array{bool, float, float} larger for a key that does more harm */
    public function severity(): array
    {
        $waited = array_sum(array_column($this->waiters, 'seconds'));
        return [$this->isInCycle, $waited, $this->holders[0]->seconds ?? 0.0];
    }

    /** @return array<string, mixed> */
    public function jsonSerialize(): array
    {
        $describe = fn (Activity $activity): array => [
            'pid' => $activity->pid,
            'seconds' => round($activity->seconds, 3),
            'request' => $activity->request,
            'file' => $activity->file,
            'line' => $activity->line,
        ];
        return [
            'key' => SessionIds::hideInName($this->key),
            'backend' => $this->backend,
            'server' => $this->server,
            'cycle' => $this->isInCycle,
            'holders' => array_map($describe, $this->holders),
            'waiters' => array_map($describe, $this->waiters),
        ];
    }
}
