<?php

declare(strict_types=1);

namespace DistLock\Symfony\Bundle;

use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\DependencyInjection\Extension\Extension;

/**
 * Reads the settings. WiringPass applies them, once the framework's services are there.
 *
 * @internal
 */
final class DistLockExtension extends Extension
{
    public const SETTINGS = '.distlock.settings';

    public function getAlias(): string
    {
        return 'distlock';
    }

    /** @param array<array<mixed>> $configs */
    public function load(array $configs, ContainerBuilder $container): void
    {
        $container->setParameter(self::SETTINGS, $this->processConfiguration(new Configuration(), $configs));
    }
}
