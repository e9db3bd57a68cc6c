<?php

declare(strict_types=1);

namespace DistLock\Laravel;

use Illuminate\Cache\TaggedCache;

/** A class of its own, since Laravel takes a tags() method as support for tags. */
final class TaggableDistLockStore extends DistLockStore
{
    public function tags(mixed ...$names): TaggedCache
    {
        $tagged = $this->values->tags(...$names);
        // Built again on this store, so that Cache::tags(...)->lock() is the same lock as Cache::lock().
        return new ($tagged::class)($this, $tagged->getTags());
    }
}
