<?php

declare(strict_types=1);

namespace DistLock\Testing;

use DistLock\LostException;
use DistLock\MultiLock;

/** What FakeLocks::all() returns. It overrides every method of MultiLock, where they are described. */
final class FakeMultiLock extends MultiLock
{
    /** @var list<FakeLock> in the order in which they are taken */
    private array $members = [];

    /** @var list<array<int, FakeEntry>> for each lock() that is not undone yet, the entries of the members */
    private array $levels = [];

    public function __construct(FakeLock ...$locks)
    {
        $count = count($locks);
        FakeOptions::check('locks', $count >= 1 && $count <= 1000, "be 1 to 1000 locks, not $count");
        usort($locks, fn (FakeLock $a, FakeLock $b): int => strcmp($a->options->name, $b->options->name));
        $names = array_map(fn (FakeLock $lock): string => $lock->options->name, $locks);
        FakeOptions::check('locks', array_unique($names) === $names, 'not name a key twice');
        $this->members = $locks;
    }

    public function __destruct()
    {
        array_map($this->leaveOrWarn(...), $this->levels);
    }

    public function lock(?float $wait = null): bool
    {
        return $this->take($this->waitOf($wait)) && $this->keep(FakeCall::isTemporary($this));
    }

    public function tryLock(): bool
    {
        return $this->take(FakeWait::once()) && $this->keep(FakeCall::isTemporary($this));
    }

    public function unlock(): bool
    {
        $level = $this->enteredLevel();
        if ($level === null) {
            return false;
        }
        [$entries] = array_splice($this->levels, $level, 1);
        $wasTold = in_array(true, array_column($entries, 'isLossTold'), true);
        [$wereHeld, $failure] = [true, null];
        foreach (array_reverse($this->members) as $member) {
            try {
                $wereHeld = $member->unlock() && $wereHeld;
            } catch (\Throwable $thrown) {
                $wereHeld = false;
                $failure ??= $wasTold && $thrown instanceof LostException ? null : $thrown;
            }
        }
        return $failure === null ? $wereHeld : throw $failure;
    }

    public function synchronized(callable $work, ?float $wait = null): mixed
    {
        $this->take($this->waitOf($wait, mustSucceed: true));
        $entries = end($this->levels);
        $depth = count(array_keys($this->levels, $entries, true));
        try {
            $result = FakeCall::refuseGenerator($work($this));
            $this->members[0]->server->announceLosses();
        } catch (\Throwable $thrown) {
            throw $thrown;
        } finally {
            // The work itself may have unlocked.
            $own = array_keys($this->levels, $entries, true);
            $level = count($own) < $depth ? [] : array_splice($this->levels, end($own), 1)[0];
            $lost = isset($thrown) ? $this->leaveOrWarn($level) : $this->leave($level);
        }
        return $lost === null ? $result : throw self::loss($lost)->setResult($result);
    }

    public function extend(?float $ttl = null): bool
    {
        FakeOptions::lease('ttl', $ttl ?? INF);
        return $this->all(fn (FakeLock $member): bool => $member->extend($ttl))
            || (FakeCall::discardsResult() && throw self::loss($this->members[0]));
    }

    public function remaining(): ?float
    {
        $least = min(array_map(fn (FakeLock $member): float => $member->remaining() ?? INF, $this->members));
        return $this->enteredLevel() === null ? 0.0 : ($least === INF ? null : $least);
    }

    public function isHeld(): bool
    {
        return $this->all(fn (FakeLock $member): bool => $member->isHeld());
    }

    public function assertHeld(): void
    {
        $this->enteredLevel() ?? throw new LostException('the locks are not held by this object');
        array_map(fn (FakeLock $member) => $member->assertHeld(), $this->members);
    }

    public function fences(): array
    {
        $this->assertHeld();
        return array_combine(
            array_map(fn (FakeLock $member): string => $member->key(), $this->members),
            array_map(fn (FakeLock $member): int => $member->fence(), $this->members),
        );
    }

    public function __debugInfo(): array
    {
        return ['locks' => $this->members];
    }

    /** True, unless a hold would end with the call that took it. */
    private function keep(bool $isTemporary): bool
    {
        $minHold = min(array_map(fn (FakeLock $member): float => $member->options->minHold, $this->members));
        return $isTemporary && $minHold === 0.0 ? throw FakeCall::temporary() : true;
    }

    /** The latest level that the calling Fiber's calls are about. */
    private function enteredLevel(): ?int
    {
        // A Fiber that failed never got past the first member, so that one decides.
        $entered = $this->members[0]->entered();
        return array_key_last(array_filter($this->levels, fn (array $entries): bool => $entries[0] === $entered));
    }

    /** @param array<int, FakeEntry> $entries */
    private function leaveOrWarn(array $entries): void
    {
        foreach (array_reverse($entries, preserve_keys: true) as $index => $entry) {
            $this->members[$index]->leaveOrWarn($entry);
        }
    }

    private function waitOf(?float $wait, bool $mustSucceed = false): FakeWait
    {
        $retryLimit = min(array_map(fn (FakeLock $member): float => $member->options->retryLimit, $this->members));
        return FakeWait::of($this->members[0]->server, $wait, $retryLimit, $mustSucceed);
    }

    private function take(FakeWait $wait): bool
    {
        $entries = [];
        $isComplete = false;
        try {
            foreach ($this->members as $member) {
                $entry = $member->enter($wait);
                if ($entry === null) {
                    break;
                }
                $entries[] = $entry;
            }
            $now = $this->members[0]->server->now();
            $hasExpired = array_filter($entries, fn (FakeEntry $entry): bool => $entry->hold->expires <= $now) !== [];
            $isComplete = count($entries) === count($this->members) && !$hasExpired;
        } finally {
            $isComplete ? $this->levels[] = $entries : $this->leave($entries, keepsMinHold: false);
        }
        $busy = $this->members[count($entries)] ?? null;
        // With no busy member, a lease ran out during the wait for a later one, and the round starts again.
        return $isComplete || ($busy === null ? $this->take($wait) : $busy->runOut($wait));
    }

    /**
     * @param array<int, FakeEntry> $entries
     * @return ?FakeLock a member whose hold did not last
     */
    private function leave(array $entries, bool $keepsMinHold = true): ?FakeLock
    {
        $lost = null;
        foreach (array_reverse($entries, preserve_keys: true) as $index => $entry) {
            $lost = $this->members[$index]->leave($entry, $keepsMinHold) ? $lost : $this->members[$index];
        }
        return $lost;
    }

    /** @param \Closure(FakeLock): bool $ask */
    private function all(\Closure $ask): bool
    {
        $step = fn (bool $soFar, FakeLock $member): bool => $soFar && $ask($member);
        return array_reduce($this->members, $step, $this->enteredLevel() !== null);
    }

    private static function loss(FakeLock $member): LostException
    {
        return new LostException("lock \"{$member->options->name}\" was lost before the work ended");
    }

    private function __clone()
    {
    }
}
