<?php

declare(strict_types=1);

namespace DistLock\Testing;

/** One sentinel of a SentinelGroup. */
final class SentinelServer extends RedisServer
{
    protected function command(): array
    {
        return [...parent::command(), '--sentinel'];
    }
}
