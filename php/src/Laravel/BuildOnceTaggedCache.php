<?php

declare(strict_types=1);

namespace DistLock\Laravel;

use Illuminate\Cache\TaggedCache;

/** @internal */
final class BuildOnceTaggedCache extends TaggedCache
{
    use BuildsOnce;
}
