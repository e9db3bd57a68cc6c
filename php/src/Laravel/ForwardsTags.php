<?php

declare(strict_types=1);

namespace DistLock\Laravel;

use Illuminate\Cache\TaggedCache;

/**
 * The tags of the store in $this->values.
 *
 * @internal
 */
trait ForwardsTags
{
    public function tags(mixed ...$names): TaggedCache
    {
        $tagged = $this->values->tags(...array_values($names));
        // Built again on this store, so that Cache::tags(...)->lock() is the same lock as Cache::lock().
        return new ($tagged::class)($this, $tagged->getTags());
    }

    /** cache:prune-stale-tags looks for this method. */
    public function flushStaleTags(): void
    {
        if (method_exists($this->values, 'flushStaleTags')) {
            $this->values->flushStaleTags();
        }
    }
}
