<?php

declare(strict_types=1);

namespace DistLock\Laravel;

use Illuminate\Cache\RedisTaggedCache;
use Illuminate\Cache\Repository;
use Illuminate\Cache\TaggedCache;

/** The repository of a store with "build_once". */
final class BuildOnceRepository extends Repository
{
    use BuildsOnce;

    public function tags(mixed $names): mixed
    {
        $tagged = parent::tags(is_array($names) ? $names : func_get_args());
        return match ($tagged::class) {
            RedisTaggedCache::class => BuildOnceRedisTaggedCache::from($tagged, $this->guard),
            TaggedCache::class => BuildOnceTaggedCache::from($tagged, $this->guard),
            default => $tagged,
        };
    }
}
