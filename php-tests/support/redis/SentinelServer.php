<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** One sentinel of a SentinelGroup. */
final class SentinelServer extends RedisServer
{
    protected function command(): array
    {
        return [...parent::command(), '--sentinel'];
    }
}
