<?php

declare(strict_types=1);

namespace DistLock\Symfony;

use DistLock\Lock;
use DistLock\LostException;
use DistLock\Support\LockSource;
use Symfony\Component\Lock\Key;

/**
 * A hold that belongs to this request. It lasts until it is released or the request ends,
 * whatever its TTL, and cannot be handed over.
 *
 * @internal
 */
final class BoundHold implements Hold
{
    /** @var array<int, Lock> With autoRelease: false, a hold must outlast its Key and its store. */
    private static array $unreleased = [];

    public function __construct(private readonly LockSource $source, private readonly Lock $lock)
    {
    }

    public function acquire(Key $key, bool $shared, ?float $wait): bool
    {
        if ($this->confirm() === null) {
            // A lost hold stays lost until it is unlocked.
            $this->release($key);
        }
        if (!Acquisition::run($this->source, $this->lock, $shared, $wait)) {
            return false;
        }
        self::$unreleased[spl_object_id($this->lock)] = $this->lock;
        $key->markUnserializable();
        return true;
    }

    public function confirm(): ?Lock
    {
        return $this->lock->isHeld() ? $this->lock : null;
    }

    public function refresh(Key $key, float $ttl): bool
    {
        return $this->lock->isHeld();
    }

    public function release(Key $key): void
    {
        unset(self::$unreleased[spl_object_id($this->lock)]);
        try {
            $this->lock->unlock();
        } catch (LostException $loss) {
            // Symfony's release() of a lost lock succeeds, and its error handler would turn a warning into a failure.
            error_log("distlock: {$loss->getMessage()}");
        }
    }
}
