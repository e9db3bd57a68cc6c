<?php

declare(strict_types=1);

namespace DistLock\Testing;

use DistLock\LockException;

/**
 * What the locks of one fake share: the holds, the clock and the history.
 *
 * @internal
 */
final class FakeServer
{
    /** The id of the process under test. */
    public readonly int $pid;

    /** @var array<string, FakeRecord> by name */
    public array $records = [];

    private int $latestPid;

    private readonly float $origin;

    private float $advanced = 0.0;

    private bool $isDown = false;

    /** Tokens and fences both come from it, so that they are the same in every run of a test. */
    private int $counter = 0;

    /** @var array<int, FakeHold> by object id, the oldest first */
    private array $holds = [];

    /** @var array<int, FakeHold> by object id: those of reentrant objects, even if lost */
    private array $sharable = [];

    /** @var array<string, true> the names whose next hold is lost at once */
    private array $toLose = [];

    /** @var array<int, list<string>> by process */
    private array $history = [];

    /** @var \WeakMap<FakeLock, true> the locks that have an onLost */
    private readonly \WeakMap $watchers;

    /** @param ?\Closure(): (float|\DateTimeInterface) $clock */
    public function __construct(private readonly ?\Closure $clock)
    {
        $this->pid = $this->latestPid = (int) getmypid();
        $this->origin = $this->readClock();
        $this->watchers = new \WeakMap();
    }

    public function now(): float
    {
        return $this->after(0.0);
    }

    /** Times are whole microseconds, so that 0.1 s and then 0.2 s end a lease of 0.3 s. */
    public function after(float $seconds): float
    {
        return round($this->readClock() - $this->origin + $this->advanced + $seconds, 6);
    }

    public function until(float $time): float
    {
        return max(0.0, round($time - $this->now(), 6));
    }

    public function advance(float $seconds): void
    {
        $this->advanced += $seconds;
        $this->announceLosses();
    }

    /** The running Fiber. This object stands for the code outside any. */
    public function fiber(): object
    {
        return \Fiber::getCurrent() ?? $this;
    }

    public function isDown(): bool
    {
        return $this->isDown;
    }

    public function setDown(bool $isDown): void
    {
        $this->catchUp();
        $this->isDown = $isDown;
    }

    public function next(): int
    {
        return ++$this->counter;
    }

    public function newPid(): int
    {
        return ++$this->latestPid;
    }

    public function newToken(): string
    {
        return 'fake-' . $this->next();
    }

    /** @return list<FakeHold> */
    public function holdsOf(string $name): array
    {
        $this->catchUp();
        return array_values(array_filter($this->holds, fn (FakeHold $hold): bool => $hold->name === $name));
    }

    /**
     * The holds that keep a new one out. It may enter once fewer than $permits of them are left.
     *
     * @return list<FakeHold>
     */
    public function rivalsOf(string $name, int $permits, bool $isShared): array
    {
        $holds = $this->holdsOf($name);
        foreach ($holds as $hold) {
            if ($hold->permits === 0) {
                return array_fill(0, $permits, $hold);
            }
            self::checkPermits($hold, $permits);
        }
        return array_values(array_filter($holds, fn (FakeHold $hold): bool => !($isShared && $hold->isShared)));
    }

    public static function checkPermits(FakeHold $hold, int $permits): void
    {
        if ($hold->permits !== $permits) {
            throw new LockException("lock \"$hold->name\" is held with permits: $hold->permits, not $permits");
        }
    }

    public function store(FakeHold $hold): void
    {
        $this->holds[spl_object_id($hold)] = $hold;
        if (isset($this->toLose[$hold->name])) {
            unset($this->toLose[$hold->name]);
            $this->remove($hold);
            $hold->isKnownLost = true;
        }
    }

    /** @return array<int, FakeHold> */
    public function sharable(): array
    {
        return $this->sharable;
    }

    public function share(FakeEntry $entry): void
    {
        $entry->hold->sharers[spl_object_id($entry)] = $entry;
        $this->sharable[spl_object_id($entry->hold)] = $entry->hold;
    }

    public function unshare(FakeEntry $entry): void
    {
        unset($entry->hold->sharers[spl_object_id($entry)]);
        if ($entry->hold->sharers === []) {
            unset($this->sharable[spl_object_id($entry->hold)]);
        }
    }

    public function remove(FakeHold $hold): void
    {
        $hold->isStored = false;
        unset($this->holds[spl_object_id($hold)]);
    }

    /** Leaves a hold of nobody's in its place while its minHold lasts. */
    public function release(FakeHold $hold): void
    {
        $this->remove($hold);
        if ($hold->floor > $this->now()) {
            $rest = new FakeHold($hold->name, $this->newToken(), $hold->pid, $hold->began, $hold->floor);
            $this->holds[spl_object_id($rest)] = $rest;
        }
    }

    /**
     * Breaks every hold of a name, and returns whether there was one.
     *
     * @param ?int $pid only this process's holders know of it at once; by default all do
     */
    public function break(string $name, ?int $pid = null): bool
    {
        $holds = $this->holdsOf($name);
        foreach ($holds as $hold) {
            $this->remove($hold);
            $hold->isKnownLost = $pid === null || $hold->pid === $pid || $hold->isOwned;
        }
        return $holds !== [];
    }

    public function breakAll(): void
    {
        foreach ($this->holds as $hold) {
            $this->break($hold->name);
        }
    }

    public function free(string $name): void
    {
        $this->break($name);
        $this->announceLosses();
    }

    public function occupy(string $name, float $seconds): void
    {
        $this->break($name);
        $hold = new FakeHold($name, $this->newToken(), $this->newPid(), $this->now(), $this->after($seconds), 0);
        $this->holds[spl_object_id($hold)] = $hold;
        $this->announceLosses();
    }

    public function loseNext(string $name): void
    {
        $this->toLose[$name] = true;
    }

    /** Renews and expires what the time since the last call would have. */
    public function catchUp(): void
    {
        $now = $this->now();
        foreach ($this->holds as $hold) {
            if ($hold->renewal !== null && !$this->isDown) {
                $hold->expires = max($hold->expires, min($this->after($hold->renewal), $hold->ceiling));
            }
            if ($hold->expires <= $now) {
                $this->remove($hold);
            }
        }
    }

    public function watch(FakeLock $lock): void
    {
        $this->watchers[$lock] = true;
    }

    public function announceLosses(): void
    {
        $this->catchUp();
        foreach ($this->watchers as $lock => $_) {
            $lock->announceLoss();
        }
    }

    public function record(int $pid, string $type, string $key): void
    {
        $this->history[$pid][] = "$type $key";
    }

    /** @return list<string> */
    public function history(int $pid): array
    {
        return $this->history[$pid] ?? [];
    }

    public function reset(): void
    {
        $this->breakAll();
        [$this->toLose, $this->history, $this->records, $this->isDown] = [[], [], [], false];
    }

    private function readClock(): float
    {
        $time = $this->clock === null ? 0.0 : ($this->clock)();
        return (float) ($time instanceof \DateTimeInterface ? $time->format('U.u') : $time);
    }
}
