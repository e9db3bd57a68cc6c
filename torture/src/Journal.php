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

    public function begin(Lock $lock, string $mode): int
    {
        $hold = ++$this->lastHold;
        $this->open[$hold] = true;
        $now = hrtime(true);
        $this->write('begin', $hold, $now, $now + (int) ($lock->remaining() * 1e9), $lock->key(), $mode);
        return $hold;
    }

    /** Records what remaining() promises. A lock without a lease can only say that it is held now. */
    public function vouch(int $hold, Lock $lock): void
    {
        $now = hrtime(true);
        $remaining = $lock->remaining();
        if ($remaining === null ? $lock->isHeld() : $remaining > 0) {
            $this->valid($hold, $now + (int) ($remaining * 1e9));
        }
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

    /** A write to the fenced resource, which takes writes in the order of these lines. */
    public function fencedWrite(int $hold, int $token): void
    {
        $this->write('write', $hold, $token);
    }

    public function progress(): void
    {
        $this->write('progress', $this->worker, hrtime(true));
    }

    private function write(string|int ...$fields): void
    {
        fwrite($this->file, implode(' ', $fields) . "\n");
    }
}
