<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** What any backend's readers can see of its waiting writers. */
final class Readers
{
    /** Returns once a new reader is turned away, which shows that a writer is waiting. */
    public static function awaitWriter(Backend $backend, string $key): void
    {
        $probe = $backend->lock($key);
        Clock::until(fn () => !($probe->tryLockShared() && $probe->unlock()), 'a waiting writer to stop new readers');
    }
}
