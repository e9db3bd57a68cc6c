<?php

declare(strict_types=1);

namespace DistLock\Testing;

use DistLock\Lock;
use DistLock\Locks;
use DistLock\MultiLock;
use DistLock\Support\Waits;

/**
 * Locks for tests, with or without the extension. They behave as those of one Redis server do, but live in this
 * process and on a clock of their own. A wait moves that clock and never sleeps.
 *
 * Nothing else runs during a wait, so one that could never end throws DeadlockException, and maxWaiters turns a caller
 * away only if it is 0. onLost runs inside the call that causes or finds the loss. The methods here take keys without
 * their prefix. Use all() for several keys, since `new MultiLock()` does not accept fake locks.
 */
final class FakeLocks extends Locks
{
    private static ?FakeServer $sharedServer = null;

    private FakeServer $server;

    /** The process id that its locks show. Only this process's locks can deadlock with each other. */
    private int $pid;

    /** @var array<string, mixed> */
    private readonly array $defaults;

    /**
     * @param ?\Closure(): (float|\DateTimeInterface) $clock the fake's time also moves as this clock does
     * @param mixed ...$options those of Lock::for() and `wait`, by name, as the defaults of every lock
     */
    public function __construct(?\Closure $clock = null, mixed ...$options)
    {
        $this->server = new FakeServer($clock);
        $this->pid = $this->server->pid;
        $this->defaults = self::named($options);
        // Reports a bad option now.
        $this->for('probe', ...$options);
    }

    /**
     * The fake that the URL fake:// names. Its state lasts as long as the process, so reset() it between tests.
     *
     * @param mixed ...$options as for the constructor
     */
    public static function shared(mixed ...$options): self
    {
        if (!in_array(PHP_SAPI, ['cli', 'cli-server', 'phpdbg'], true)) {
            throw new \ValueError('fake:// is for tests: it would not keep the workers of a web server apart');
        }
        $fake = new self(null, ...$options);
        $fake->server = self::$sharedServer ??= $fake->server;
        return $fake;
    }

    /**
     * @internal
     * @param string|list<string> $url
     */
    public static function isNamedBy(#[\SensitiveParameter] string|array $url): bool
    {
        $urls = (array) $url;
        return count($urls) === 1 && is_string($only = current($urls)) && strcasecmp(trim($only), 'fake://') === 0;
    }

    public function for(string $key, mixed ...$options): Lock
    {
        return $this->make($key, $options);
    }

    public function all(iterable $keys, mixed ...$options): MultiLock
    {
        $locks = array_map(fn (string $key): FakeLock => $this->make($key, $options), self::distinct($keys));
        return new FakeMultiLock(...$locks);
    }

    /** The same locks as a new process sees them, for one that reads, holds a permit or takes over a hold. */
    public function otherProcess(): self
    {
        $other = clone $this;
        $other->pid = $this->server->newPid();
        return $other;
    }

    /**
     * Another process holds the key from now on. Whoever held it has lost it.
     *
     * @param ?float $seconds how long it holds; by default until free()
     */
    public function occupy(string $key, ?float $seconds = null): void
    {
        $lease = FakeOptions::lease('seconds', $seconds ?? INF);
        $this->server->occupy($this->nameOf($key), $lease);
    }

    /** Nobody holds the key from now on. Whoever held it has lost it. */
    public function free(string $key): void
    {
        $this->server->free($this->nameOf($key));
    }

    /** As free(), for every key. */
    public function freeAll(): void
    {
        $this->server->breakAll();
        $this->server->announceLosses();
    }

    /** The key's holders lose it now. If it has none, its next holder loses it as soon as it has taken it. */
    public function lose(string $key): void
    {
        $this->isHeld($key) ? $this->free($key) : $this->server->loseNext($this->nameOf($key));
    }

    /** Until outage(false), whatever needs the server throws BackendException, and no lease is renewed. */
    public function outage(bool $isDown = true): void
    {
        $this->server->setDown($isDown);
    }

    /** Lets time pass. Fixed leases run out, and renewed ones go on. */
    public function advance(float $seconds): void
    {
        if (!($seconds >= 0) || $seconds === INF) {
            throw new \ValueError('$seconds must be 0 or more, and finite');
        }
        $this->server->advance($seconds);
    }

    /** The seconds that have passed on the fake's clock. */
    public function now(): float
    {
        return $this->server->now();
    }

    /** Whether anyone holds the key. It also answers during an outage. */
    public function isHeld(string $key): bool
    {
        return $this->server->holdsOf($this->nameOf($key)) !== [];
    }

    /**
     * What has happened to this process's locks, the oldest first.
     *
     * @return list<string> each the type of an Event, a space and the key, as in "acquired order:42"
     */
    public function history(): array
    {
        return $this->server->history($this->pid);
    }

    /** Frees every key, forgets every result, ends an outage and empties the history. */
    public function reset(): void
    {
        $this->server->reset();
    }

    protected function withDefaults(array $options): array
    {
        return Waits::merge(self::named($options), $this->defaults);
    }

    /** @param array<mixed> $options */
    private function make(string $key, array $options): FakeLock
    {
        return new FakeLock($this->server, $this->pid, new FakeOptions($key, ...$this->withDefaults($options)));
    }

    private function nameOf(string $key): string
    {
        return (new FakeOptions($key, ...$this->withDefaults([])))->name;
    }
}
