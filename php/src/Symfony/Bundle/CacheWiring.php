<?php

declare(strict_types=1);

namespace DistLock\Symfony\Bundle;

use DistLock\Locks;
use DistLock\Symfony\CacheCallbackWrapper;
use Symfony\Component\Cache\Adapter;
use Symfony\Component\DependencyInjection\ChildDefinition;
use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\DependencyInjection\Definition;
use Symfony\Component\DependencyInjection\Reference;

/**
 * Gives a CacheCallbackWrapper to each cache pool that several hosts share.
 *
 * @internal
 */
final class CacheWiring
{
    /** Each host must compute its own value for these, and waiting for another host would gain nothing. */
    private const LOCAL_ADAPTERS = [
        Adapter\ApcuAdapter::class,
        Adapter\FilesystemAdapter::class,
        Adapter\FilesystemTagAwareAdapter::class,
        Adapter\PhpFilesAdapter::class,
    ];

    public function __construct(private readonly ContainerBuilder $container)
    {
    }

    public function wire(): void
    {
        foreach ($this->container->getDefinitions() as $id => $pool) {
            $isPool = $pool->hasTag('cache.pool') || $pool->getClass() === Adapter\TagAwareAdapter::class;
            if ($isPool && !$pool->isAbstract() && $this->isShared($pool)) {
                $this->wrap($pool, $id);
            }
        }
    }

    private function isShared(Definition $pool): bool
    {
        $class = $this->classOf($pool);
        $inner = $this->innerPool($pool);
        return $inner === null
            ? method_exists($class, 'setCallbackWrapper') && !in_array($class, self::LOCAL_ADAPTERS, true)
            : $this->isShared($inner);
    }

    /** The pool that keeps the values of a tag-aware one, or the last of a chain. */
    private function innerPool(Definition $pool): ?Definition
    {
        if (!in_array($this->classOf($pool), [Adapter\ChainAdapter::class, Adapter\TagAwareAdapter::class], true)) {
            return null;
        }
        $inner = $pool->getArguments()['index_0'] ?? $pool->getArguments()[0] ?? null;
        $inner = is_array($inner) ? end($inner) : $inner;
        $inner = $inner instanceof Reference ? $this->container->findDefinition((string) $inner) : $inner;
        return $inner instanceof Definition ? $inner : null;
    }

    private function classOf(Definition $pool): string
    {
        $parent = $pool instanceof ChildDefinition ? $this->container->findDefinition($pool->getParent()) : null;
        return $pool->getClass() ?? ($parent === null ? '' : $this->classOf($parent));
    }

    private function wrap(Definition $pool, string $name): void
    {
        $events = new Reference('event_dispatcher', ContainerBuilder::NULL_ON_INVALID_REFERENCE);
        $wrapper = new Definition(CacheCallbackWrapper::class, [new Reference(Locks::class), $name, $events]);
        /** @var list<array{string, list<mixed>}> $calls */
        $calls = $pool->getMethodCalls();
        foreach ($calls as [$method, $arguments]) {
            if ($method === 'setCallbackWrapper') {
                // Symfony's wrapper for early expiration takes a further one. The application's own stays as it is.
                $own = $arguments[0] ?? null;
                if ($own instanceof Definition && $pool->hasTag('container.reversible')) {
                    $own->replaceArgument(2, $wrapper);
                }
                return;
            }
        }
        $pool->addMethodCall('setCallbackWrapper', [$wrapper]);
        // Older versions of a chain leave the callback to their members.
        $last = $this->classOf($pool) === Adapter\ChainAdapter::class ? $this->innerPool($pool) : null;
        if ($last !== null) {
            $this->wrap($last, $name);
        }
    }
}
