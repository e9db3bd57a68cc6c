<?php

declare(strict_types=1);

namespace DistLock\Harness;

use DistLock\{BackendException, Lock, LostException};

/** One process of a Crowd. */
final class CrowdWorker
{
    public function __construct(
        private readonly Witness $witness,
        private readonly string $role,
        private readonly bool $outages,
    ) {
    }

    /** Told a number, it answers after that many more turns. Told null, it stops. */
    public function work(Lock $lock, PeerContext $context): void
    {
        $owed = 0;
        while (!$context->wasTold() || ($owed = $context->hear()) !== null) {
            try {
                $this->takeTurn($lock);
                if (--$owed === 0) {
                    $context->tell();
                }
            } catch (BackendException | LostException $error) {
                $this->outages || throw $error;
                usleep(20000);
            }
        }
    }

    private function takeTurn(Lock $lock): void
    {
        $shared = in_array($this->role, ['read', 'promote'], true);
        $shared ? $lock->lockShared() : $lock->lock();
        try {
            $this->witness->inside($shared, function () use ($lock): void {
                usleep(2000);
                if ($this->role === 'fence') {
                    $this->witness->fence($lock->fence());
                }
            });
            if ($this->role === 'promote' && $lock->promote(Clock::patience())) {
                $this->witness->inside(false, fn () => usleep(2000));
                Expect::true($lock->demote(), 'demote()');
                $this->witness->inside(true, fn () => usleep(2000));
            }
        } finally {
            $wasHeld = $lock->unlock();
        }
        $wasHeld || throw new LostException('unlock() returned false');
    }
}
