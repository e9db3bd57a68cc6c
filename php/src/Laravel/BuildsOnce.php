<?php

declare(strict_types=1);

namespace DistLock\Laravel;

use DistLock\BuiltWithoutLock;
use DistLock\LockException;
use DistLock\Support\BuildGuard;
use Illuminate\Cache\Repository;

/**
 * Makes remember() and its relatives build a missing value once. Laravel's own methods still read and write it.
 *
 * @internal
 * @require-extends Repository
 */
trait BuildsOnce
{
    private BuildGuard $guard;

    /** It gets all that a repository has: the store, its name, the events, the default TTL and any tags. */
    public static function from(Repository $repository, BuildGuard $guard): self
    {
        $copy = (new \ReflectionClass(self::class))->newInstanceWithoutConstructor();
        foreach ((new \ReflectionObject($repository))->getProperties() as $property) {
            if (!$property->isStatic()) {
                $property->setValue($copy, $property->getValue($repository));
            }
        }
        $copy->guard = $guard;
        return $copy;
    }

    /**
     * @param string $key
     * @param (\Closure(mixed...): mixed)|\DateTimeInterface|\DateInterval|int|null $ttl
     * @param \Closure(mixed...): mixed $callback
     */
    public function remember(mixed $key, mixed $ttl, \Closure $callback): mixed
    {
        // @mago-expect analysis:possibly-invalid-argument (the contract's comment leaves out a closure as the TTL)
        $remember = fn (\Closure $build): mixed => parent::remember($key, $ttl, $build);
        return self::storesNothing($ttl) || method_exists(Repository::class, 'rememberWithWarmth')
            ? $remember($callback)
            : $this->buildOnce($key, $callback, $remember);
    }

    /**
     * Where Laravel has this method, its remember() calls it.
     *
     * @param \Closure(mixed...): mixed $callback
     * @return array{mixed, bool}
     */
    public function rememberWithWarmth(mixed $key, mixed $ttl, \Closure $callback): array
    {
        // @mago-expect analysis:non-documented-method (newer versions of Laravel have it)
        $remember = fn (\Closure $build): mixed => parent::rememberWithWarmth($key, $ttl, $build);
        /** @var array{mixed, bool} */
        return self::storesNothing($ttl) ? $remember($callback) : $this->buildOnce($key, $callback, $remember);
    }

    /**
     * @param string $key
     * @param \Closure(mixed...): mixed $callback
     */
    public function rememberForever(mixed $key, \Closure $callback): mixed
    {
        return $this->buildOnce($key, $callback, fn (\Closure $build): mixed => parent::rememberForever($key, $build));
    }

    public function flexible(
        mixed $key,
        mixed $ttl,
        mixed $callback,
        mixed $lock = null,
        mixed $alwaysDefer = false,
    ): mixed {
        // @mago-expect analysis:non-documented-method (newer versions of Laravel have it)
        $flexible = fn (\Closure $build): mixed => parent::flexible($key, $ttl, $build, $lock, $alwaysDefer);
        return $this->buildOnce($key, static fn (mixed ...$none): mixed => value($callback), $flexible);
    }

    /**
     * @param \Closure(mixed...): mixed $callback
     * @param \Closure(\Closure(): mixed): mixed $remember Laravel's method
     */
    private function buildOnce(mixed $key, \Closure $callback, \Closure $remember): mixed
    {
        $key = $key instanceof \BackedEnum ? $key->value : ($key instanceof \UnitEnum ? $key->name : $key);
        $build = new Build($this->guard, $this->getStore(), static fn (): mixed => $callback());
        return $build->run(
            $remember,
            fn (): string => $this->itemKey((string) $key),
            // One call is one hit or one miss, however often we look.
            function (\Closure $look) use ($remember): mixed {
                // @mago-expect analysis:invalid-property-assignment-value (Laravel allows a repository with no events)
                [$events, $this->events] = [$this->events, null];
                try {
                    return $remember($look);
                } finally {
                    $this->events = $events;
                }
            },
            fn (LockException $cause): mixed => event(new BuiltWithoutLock("$key", $cause)),
        );
    }

    private static function storesNothing(mixed $ttl): bool
    {
        return is_numeric($ttl) && $ttl <= 0;
    }
}
