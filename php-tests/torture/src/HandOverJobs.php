<?php

declare(strict_types=1);

namespace DistLock\Torture;

use DistLock\Lock;

/** The jobs that pass a hold on, through a file that any worker may read. See Jobs. */
final class HandOverJobs
{
    private readonly Journal $journal;

    public function __construct(private readonly Workplace $place, private readonly string $directory)
    {
        $this->journal = $place->journal;
    }

    /** @return list<\Closure(): bool> */
    public function menu(): array
    {
        return [$this->detached(...), $this->disowned(...)];
    }

    /** Several workers can read one offer. Any number may attach, but only one may get the hold. */
    public function takeOffer(): bool
    {
        $offer = @file_get_contents("$this->directory/offer");
        if (!$offer) {
            return false;
        }
        @unlink("$this->directory/offer");
        [$key, $token] = explode(' ', $offer, 2);
        $lock = $this->place->lock($key);
        return match (mt_rand(1, 4)) {
            1 => $lock->unlockByToken($token),
            2 => $lock->resume($token, keepToken: true) && $this->stayAttached($lock),
            default => $lock->resume($token) && $this->place->finish($lock, $this->place->hold($lock)),
        };
    }

    private function detached(): bool
    {
        $lock = $this->takeAndWork();
        $lock && $this->offer($lock, $lock->detach(Jobs::LEASE / 2));
        return $lock !== null;
    }

    private function disowned(): bool
    {
        $lock = $this->takeAndWork();
        $lock && $this->offer($lock, $lock->disown());
        return $lock && $this->stayAttached($lock);
    }

    private function takeAndWork(): ?Lock
    {
        $lock = $this->place->lock(token: Dice::oneIn(3) ? 'chosen ' . bin2hex(random_bytes(8)) : null);
        if (!$lock->lock($this->place->patience())) {
            return null;
        }
        $this->journal->end($this->place->hold($lock));
        return $lock;
    }

    /** If no descriptor is to spare, or this offer replaces another, the lease frees the key. */
    private function offer(Lock $lock, string $token): void
    {
        $draft = "$this->directory/offer-" . bin2hex(random_bytes(8));
        if (@file_put_contents($draft, "{$lock->key()} $token")) {
            rename($draft, "$this->directory/offer");
        }
    }

    /** Anyone with the token may end the hold, so it counts only as far as one of these calls says that it lasts. */
    private function stayAttached(Lock $lock): bool
    {
        $hold = $this->journal->beginUnvouched($lock, 'attached');
        $this->place->pass(Dice::between(0, 0.01));
        // Of these calls, the release that --beside runs asks the server only in isHeld().
        $this->journal->confirm($hold, !$this->place->hasNewestCalls() ? $lock->isHeld(...) : Dice::pick([
            fn () => $lock->tryLock() && $lock->unlock(),
            fn () => $lock->assertHeld() === null,
            fn () => $lock->remaining() > 0,
            $lock->isHeld(...),
        ]));
        $this->journal->end($hold);
        $lock->unlock();
        return true;
    }
}
