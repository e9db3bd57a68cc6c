<?php

declare(strict_types=1);

namespace DistLock\Torture;

use DistLock\Lock;

/**
 * A worker's side of the history: one appended line for each event, which survives a kill.
 *
 * A hold counts from a time read after it was granted, until the latest time that the lock itself
 * vouched for, and not past a time read before it was given up. So a pause between an operation and
 * its line only shortens the hold on record, and never makes up an overlap.
 *
 * It never asks a server. That would slow a worker down, or tell it of a loss, just when the worker is wrong.
 */
final class Journal
{
    /** @var resource */
    private mixed $file;

    private int $lastHold;

    /** @var array<int, true> */
    private array $open = [];

    /** @param int $firstHold keeps apart the holds of one worker's Fibers or requests */
    public function __construct(string $path, private readonly int $worker, int $firstHold = 0)
    {
        $this->file = fopen($path, 'ae');
        $this->lastHold = $worker * History::HOLDS_PER_WORKER + $firstHold;
    }

    /** Lock::remaining() asks the backend about some holds, and this never does. */
    public static function remaining(Lock $lock): ?float
    {
        return $lock->__debugInfo()['remaining'];
    }

    /** Whether the object knows that it has no hold, or has lost it. */
    public static function isOver(Lock $lock): bool
    {
        return self::remaining($lock) === 0.0;
    }

    public function begin(Lock $lock, string $mode): int
    {
        $now = hrtime(true);
        return $this->open($now, $now + (int) (self::remaining($lock) * 1e9), $lock->key(), $mode);
    }

    /** For a hold that may end before its present lease does. */
    public function beginUnvouched(Lock $lock, string $mode): int
    {
        return $this->open(hrtime(true), 0, $lock->key(), $mode);
    }

    /** A call of forceUnlock(). It may arrive late, so only end() ends it. */
    public function beginForce(): int
    {
        $this->write('force', ++$this->lastHold, hrtime(true));
        return $this->lastHold;
    }

    /** Records what the lease promises. */
    public function vouch(int $hold, Lock $lock): void
    {
        $now = hrtime(true);
        $remaining = self::remaining($lock);
        if ($remaining > 0) {
            $this->valid($hold, $now + (int) ($remaining * 1e9));
        }
    }

    /** @param \Closure(): bool $call one of the job's own; true means that the hold lasted until it was made */
    public function confirm(int $hold, \Closure $call): void
    {
        $now = hrtime(true);
        $call() && $this->valid($hold, $now);
    }

    public function valid(int $hold, int $until): void
    {
        $this->write('valid', $hold, $until);
    }

    /** Returns the time on record. */
    public function end(int $hold, int $earliest = 0): int
    {
        $now = max(hrtime(true), $earliest);
        $this->write('end', $hold, $now);
        unset($this->open[$hold]);
        return $now;
    }

    public function endAll(): void
    {
        array_map($this->end(...), array_keys($this->open));
    }

    /** A keeper has found that its hold is gone. */
    public function lost(int $hold): void
    {
        $this->write('lost', $hold, hrtime(true));
    }

    public function fenced(int $hold, int $token): void
    {
        $this->write('fence', $hold, $token);
    }

    /** A write with the hold's token to the fenced resource, which takes writes in the order of these lines. */
    public function wrote(int $hold): void
    {
        $this->write('write', $hold, hrtime(true));
    }

    public function progress(): void
    {
        $this->write('progress', $this->worker, hrtime(true));
    }

    private function open(int $from, int $until, string $key, string $mode): int
    {
        $hold = ++$this->lastHold;
        $this->open[$hold] = true;
        $this->write('begin', $hold, $from, $until, $key, $mode);
        return $hold;
    }

    private function write(string|int ...$fields): void
    {
        fwrite($this->file, implode(' ', $fields) . "\n");
    }
}
