<?php

declare(strict_types=1);

namespace DistLock\Testing;

/**
 * One hold of a key on the fake server. Its times are on the server's clock.
 *
 * @internal
 */
final class FakeHold
{
    /** A call of once() or forget() is under way. */
    public bool $hasRecordWriter = false;

    /** False once it was released, broken or ran out. Its holder may not know yet. */
    public bool $isStored = true;

    /** Its holder knows that it has ended. */
    public bool $isKnownLost = false;

    /** The lease that renewal keeps up; null if it is not renewed. */
    public ?float $renewal = null;

    /** No lease ends later, because of maxHold. */
    public float $ceiling = INF;

    /** The key stays taken until then, because of minHold. */
    public float $floor = -INF;

    /** Whether an object of process $pid holds it. If not, it is detached or stands for another process. */
    public bool $isOwned = false;

    public ?int $fence = null;

    /** @var array<int, FakeEntry> by object id: the entries of the reentrant objects that share it */
    public array $sharers = [];

    /** Only a generated token tells who holds. */
    public bool $isTokenChosen = false;

    /** @param int $permits 0 for a hold that fills a semaphore of any size */
    public function __construct(
        public readonly string $name,
        public string $token,
        public readonly ?int $pid,
        public readonly float $began,
        public float $expires,
        public readonly int $permits = 1,
        public bool $isShared = false,
    ) {
    }

    /** maxHold ends it for its holder even while minHold keeps the key taken. */
    public function certainUntil(): float
    {
        return $this->expires > $this->floor ? $this->expires : min($this->expires, $this->ceiling);
    }

    /** When it will end if nobody releases it. */
    public function end(): float
    {
        return $this->renewal === null ? $this->expires : max($this->expires, $this->ceiling);
    }
}
