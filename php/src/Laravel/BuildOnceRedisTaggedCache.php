<?php

declare(strict_types=1);

namespace DistLock\Laravel;

use Illuminate\Cache\RedisTaggedCache;

/** @internal */
final class BuildOnceRedisTaggedCache extends RedisTaggedCache
{
    use BuildsOnce;
}
