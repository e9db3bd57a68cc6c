<?php

declare(strict_types=1);

namespace DistLock\Symfony;

use DistLock\BuiltWithoutLock;
use DistLock\LockException;
use DistLock\Locks;
use DistLock\Support\BuildGuard;
use Psr\Cache\CacheItemPoolInterface;
use Psr\EventDispatcher\EventDispatcherInterface;
use Psr\Log\LoggerInterface;
use Symfony\Contracts\Cache\ItemInterface;

/** For setCallbackWrapper() of a pool of Symfony Cache. A missing value is then computed once across all hosts. */
final class CacheCallbackWrapper
{
    private readonly BuildGuard $guard;

    /**
     * @param string $name of the pool, so that pools with the same keys do not wait for each other
     * @param ?EventDispatcherInterface $events gets each BuiltWithoutLock
     */
    public function __construct(
        Locks $locks,
        private readonly string $name = '',
        private readonly ?EventDispatcherInterface $events = null,
    ) {
        $this->guard = new BuildGuard($locks);
    }

    /**
     * @param callable(ItemInterface, bool): mixed $callback
     * @param \Closure(ItemInterface): mixed $setMetadata
     * @param ?float $beta INF forces the computation; older versions of Symfony do not pass it
     */
    public function __invoke(
        callable $callback,
        ItemInterface $item,
        bool &$save,
        CacheItemPoolInterface $pool,
        \Closure $setMetadata,
        ?LoggerInterface $logger = null,
        ?float $beta = null,
    ): mixed {
        [$key, $found] = [$item->getKey(), new \ArrayObject()];
        $lock = $this->guard->enter(
            "$this->name:$key",
            static function () use ($pool, $key, $item, $beta, $found): bool {
                $stored = $pool->getItem($key);
                // An item that is computed ahead of its expiry is a hit all along, until its metadata changes.
                $isNewer = !$item->isHit()
                    || ($stored instanceof ItemInterface && $stored->getMetadata() !== $item->getMetadata());
                if ($beta !== INF && $stored->isHit() && $isNewer) {
                    $found['value'] = $stored->get();
                }
                return $found->count() > 0;
            },
            function (LockException $cause) use ($key, $logger): void {
                $logger?->warning('Computing item "{key}" without its lock', ['key' => $key, 'exception' => $cause]);
                $this->events?->dispatch(new BuiltWithoutLock($key, $cause));
            },
        );
        try {
            if ($found->count() > 0) {
                $save = false;
                return $found['value'];
            }
            $value = $callback($item, $save);
            // Symfony would save it only after the lock is released.
            if ($save) {
                $setMetadata($item);
                $pool->save($item->set($value));
                $save = false;
            }
            return $value;
        } finally {
            $this->guard->leave($lock);
        }
    }
}
