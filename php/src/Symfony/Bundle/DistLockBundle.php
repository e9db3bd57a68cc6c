<?php

declare(strict_types=1);

namespace DistLock\Symfony\Bundle;

use Symfony\Component\DependencyInjection\Compiler\PassConfig;
use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\DependencyInjection\Extension\ExtensionInterface;
use Symfony\Component\HttpKernel\Bundle\Bundle;

/** Sends framework.lock through distlock, and adds Locks, session locking and a panel of the profiler. */
final class DistLockBundle extends Bundle
{
    private ?LockCollector $collector = null;

    public function build(ContainerBuilder $container): void
    {
        // Before the passes that read the tags of commands and data collectors.
        $container->addCompilerPass(new WiringPass(), PassConfig::TYPE_BEFORE_OPTIMIZATION, 10);
    }

    public function getContainerExtension(): ExtensionInterface
    {
        return new DistLockExtension();
    }

    public function boot(): void
    {
        $collector = $this->container?->has(LockCollector::class) ? $this->container->get(LockCollector::class) : null;
        if ($collector instanceof LockCollector) {
            ($this->collector = $collector)->listen();
        }
    }

    public function shutdown(): void
    {
        $this->collector?->stopListening();
        $this->collector = null;
    }
}
