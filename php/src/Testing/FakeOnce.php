<?php

declare(strict_types=1);

namespace DistLock\Testing;

use DistLock\BackendException;
use DistLock\ConflictException;
use DistLock\DeadlockException;
use DistLock\Lock;
use DistLock\LockException;
use DistLock\LostException;
use DistLock\UnstoredResultException;
use DistLock\UnsupportedException;

/**
 * One call of once(), forget() or onceState() on a fake lock.
 *
 * @internal
 */
final class FakeOnce
{
    private const LONGEST_SECONDS = 10 * 365 * 86400;

    private readonly FakeServer $server;

    private readonly string $name;

    /** @param list<string> $classes */
    public function __construct(
        private readonly FakeLock $lock,
        string $method,
        private readonly float $keep = 0,
        private readonly float $stale = 0,
        private readonly ?string $fingerprint = null,
        private readonly array $classes = [],
    ) {
        foreach (['keep' => $keep, 'stale' => $stale] as $parameter => $seconds) {
            if ($seconds !== INF && !($seconds >= 0 && $seconds <= self::LONGEST_SECONDS)) {
                throw new \ValueError("\$$parameter must be between 0 seconds and 10 years, or INF");
            }
        }
        if ($lock->options->permits > 1) {
            throw new UnsupportedException("a lock with permits does not support $method");
        }
        $this->server = $lock->server;
        $this->name = $lock->options->name;
    }

    /**
     * @param callable(Lock): mixed $work
     * @param ?callable(Lock): mixed $recover
     */
    public function once(callable $work, ?callable $recover, FakeWait $wait): mixed
    {
        $found = $this->readUnlessConflicting();
        $now = $this->server->now();
        if ($now < $found->freshUntil) {
            return $this->resultOf($found);
        }
        $isStale = $now < min($found->staleUntil, $found->freshUntil + $this->stale);
        $entry = $this->lock->enter($isStale ? FakeWait::once() : $wait);
        if ($entry === null) {
            return $isStale ? $this->resultOf($found) : $this->lock->runOut($wait);
        }
        return $this->alone($entry, fn (): mixed => $this->run($entry->hold, $work, $recover));
    }

    public function forget(FakeWait $wait): bool
    {
        if ($this->state() === null) {
            return false;
        }
        $entry = $this->lock->enter($wait);
        return $entry === null ? $this->lock->runOut($wait) : $this->alone($entry, function () use ($entry): bool {
            $this->write($entry->hold, new FakeRecord());
            return true;
        });
    }

    public function state(): ?string
    {
        $found = $this->read();
        return match (true) {
            $found->runner !== null => $this->lock->isLocked() ? 'running' : 'interrupted',
            $this->server->now() < $found->freshUntil => 'fresh',
            $this->server->now() < $found->staleUntil => 'stale',
            default => null,
        };
    }

    /**
     * @template T
     * @param \Closure(): T $work
     * @return T
     */
    private function alone(FakeEntry $entry, \Closure $work): mixed
    {
        $hold = $entry->hold;
        $isNested = $hold->hasRecordWriter;
        $hold->hasRecordWriter = true;
        try {
            if ($isNested) {
                throw new DeadlockException("the work of once() on lock \"$this->name\" would wait for itself");
            }
            return $work();
        } finally {
            $hold->hasRecordWriter = $isNested;
            $this->lock->leave($entry);
        }
    }

    /**
     * @param callable(Lock): mixed $work
     * @param ?callable(Lock): mixed $recover
     */
    private function run(FakeHold $hold, callable $work, ?callable $recover): mixed
    {
        $before = $this->read();
        $before = $before->fingerprint === $this->fingerprint ? $before : new FakeRecord($this->fingerprint);
        $end = fn (): float => $this->server->after($this->keep + $this->stale);
        $this->write($hold, $before->withRun($hold, $this->fingerprint, $end()));
        try {
            // @mago-expect analysis:mixed-assignment (the work may return anything)
            $value = ($before->runner === null ? $work : $recover ?? $work)($this->lock);
            $this->lock->announceLoss();
        } catch (\Throwable $thrown) {
            $this->server->catchUp();
            if ($hold->isStored && !$this->server->isDown()) {
                $this->server->records[$this->name] = $before;
            }
            throw $thrown;
        }
        try {
            $text = FakeResult::encode($value, $this->classes);
            $this->write($hold, new FakeRecord($this->fingerprint, $text, $this->server->after($this->keep), $end()));
            return $value;
        } catch (LostException $lost) {
            throw $lost->setResult($value);
        } catch (\DomainException | BackendException $why) {
            $message = "the result of lock \"$this->name\" cannot be stored: {$why->getMessage()}";
            throw (new UnstoredResultException($message))->setResult($value);
        }
    }

    private function read(): FakeRecord
    {
        // It throws during an outage.
        $this->lock->isLocked();
        return $this->server->records[$this->name] ?? new FakeRecord();
    }

    private function readUnlessConflicting(): FakeRecord
    {
        $found = $this->read();
        $isInForce = $this->server->now() < max($found->staleUntil, $found->conflictsUntil)
            || ($found->runner !== null && $this->lock->isLocked());
        if ($isInForce && $found->fingerprint !== $this->fingerprint) {
            throw new ConflictException("lock \"$this->name\" has a result or a run with another fingerprint");
        }
        return $found;
    }

    private function write(FakeHold $hold, FakeRecord $record): void
    {
        if ($this->lock->entered()?->hold !== $hold || $hold->isShared) {
            throw new LostException("lock \"$this->name\" is not held by this object");
        }
        if (!$this->lock->isHeld()) {
            $this->lock->assertHeld();
        }
        $this->server->records[$this->name] = $record;
    }

    private function resultOf(FakeRecord $record): mixed
    {
        try {
            return FakeResult::decode((string) $record->result, $this->classes);
        } catch (\DomainException $why) {
            throw new LockException("the stored result of lock \"$this->name\" cannot be read: {$why->getMessage()}");
        }
    }
}
