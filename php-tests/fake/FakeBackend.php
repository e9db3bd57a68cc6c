<?php

declare(strict_types=1);

namespace DistLock\Harness\Fake;

use DistLock\Harness\BackendTable;
use DistLock\Lock;
use DistLock\Testing\{FakeLock, FakeLocks};

/** Takes the place of Backend when a conformance test runs on FakeLocks. */
final class FakeBackend
{
    /** @var list<FakeLocks> */
    public static array $started = [];

    public readonly string $name;

    /** @var array<string, string> */
    private array $keys = [];

    private function __construct(private readonly FakeLocks $locks)
    {
        $this->name = 'fake';
    }

    public static function start(): self
    {
        return new self(self::$started[] = new FakeLocks());
    }

    /** The fake stands for one Redis server. */
    public function has(string $capabilities): bool
    {
        return BackendTable::meets('redis', $capabilities);
    }

    public function lockClass(): string
    {
        return FakeLock::class;
    }

    public function lock(string $key, mixed ...$options): Lock
    {
        return $this->locks->for($this->keys[$key] = $key, ...$options);
    }

    public function nameOf(string $key): string
    {
        return "lock:$key";
    }

    public function canLock(string $key, float $wait = 0, mixed ...$options): bool
    {
        $lock = $this->lock($key, ...$options);
        return $lock->lock($wait) && $lock->unlock();
    }

    public function remoteLock(string $key, mixed ...$options): FakeRemoteLock
    {
        return new FakeRemoteLock($this->locks->otherProcess()->for($this->keys[$key] = $key, ...$options));
    }

    public function wipe(): void
    {
        array_map($this->locks->free(...), $this->keys);
    }

    public function storedLease(float $ttl): float
    {
        return $ttl;
    }
}
