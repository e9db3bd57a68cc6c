<?php

declare(strict_types=1);

namespace DistLock\Laravel;

use DistLock\Lock;
use DistLock\LockException;
use DistLock\Support\BuildGuard;
use Illuminate\Contracts\Cache\Store;

/**
 * One call of remember() or a relative. The lock is taken when Laravel asks for the value, and released when it has
 * stored it, so a hit sends nothing to the lock server.
 *
 * @internal
 */
final class Build
{
    /** Laravel stores no null, so each caller must build. A note in the cache lets them do so side by side. */
    private const NULL_NOTE = 'cache-build-null:';

    private const NULL_NOTE_SECONDS = 10;

    private ?Lock $lock = null;

    /** @var array{}|array{mixed} what Laravel's method returned once another caller had built */
    private array $found = [];

    private bool $isOver = false;

    /** Leaves Laravel's method without letting it store anything. */
    private ?\Exception $exit = null;

    /** @param \Closure(): mixed $callback */
    public function __construct(
        private readonly BuildGuard $guard,
        private readonly Store $store,
        private readonly \Closure $callback,
    ) {
    }

    /**
     * @param \Closure(\Closure(): mixed): mixed $remember Laravel's method
     * @param \Closure(): string $name of the value in the store, which takes requests to find if it has tags
     * @param \Closure(\Closure(): mixed): mixed $rememberQuietly the same method, with no events
     * @param \Closure(LockException): mixed $onUnlocked
     */
    public function run(\Closure $remember, \Closure $name, \Closure $rememberQuietly, \Closure $onUnlocked): mixed
    {
        try {
            // flexible() keeps the callback to refresh a stale value after the response, under a lock of its own.
            return $remember(fn (): mixed
                => $this->isOver ? ($this->callback)() : $this->onMiss($name(), $rememberQuietly, $onUnlocked));
        } catch (\Exception $thrown) {
            return $thrown === $this->exit ? $this->found[0] ?? null : throw $thrown;
        } finally {
            $this->isOver = true;
            $this->guard->leave($this->lock);
        }
    }

    /**
     * @param \Closure(\Closure(): mixed): mixed $rememberQuietly
     * @param \Closure(LockException): mixed $onUnlocked
     */
    private function onMiss(string $name, \Closure $rememberQuietly, \Closure $onUnlocked): mixed
    {
        $note = self::NULL_NOTE . hash('sha256', $name);
        $isSettled = fn (): bool => $this->find($rememberQuietly) || $this->store->get($note) !== null;
        $this->lock = $this->guard->enter($name, $isSettled, $onUnlocked);
        if ($this->found !== []) {
            throw $this->exit();
        }
        $value = ($this->callback)();
        if ($value === null && $this->lock !== null) {
            $this->store->put($note, 1, self::NULL_NOTE_SECONDS);
        }
        return $value;
    }

    /** @param \Closure(\Closure(): mixed): mixed $rememberQuietly */
    private function find(\Closure $rememberQuietly): bool
    {
        try {
            $onMiss = fn (): mixed => $this->isOver ? ($this->callback)() : throw $this->exit();
            $this->found = [$rememberQuietly($onMiss)];
            return true;
        } catch (\Exception $thrown) {
            return $thrown === $this->exit ? false : throw $thrown;
        }
    }

    private function exit(): \Exception
    {
        return $this->exit ??= new \Exception();
    }
}
