<?php

declare(strict_types=1);

namespace DistLock\Symfony\Bundle;

use Symfony\Component\Config\Definition\Builder\TreeBuilder;
use Symfony\Component\Config\Definition\ConfigurationInterface;

/** @internal */
final class Configuration implements ConfigurationInterface
{
    public function getConfigTreeBuilder(): TreeBuilder
    {
        $tree = new TreeBuilder('distlock');
        $settings = $tree->getRootNode()->children();
        $settings->scalarNode('url')->defaultNull()->info('Replaces the DSN of every resource of framework.lock');
        $settings->scalarNode('prefix')->defaultNull()->info('Put before every key; by default distlock.prefix');
        $settings->scalarNode('table')->defaultNull()->info('The table on a SQL server; by default distlock_locks');
        $settings->floatNode('wait')->min(0)->defaultNull()->info('Seconds after which acquire(true) throws');
        $settings->booleanNode('renew')->defaultFalse()->info('Keeps each lock of framework.lock beyond its TTL');
        $settings->integerNode('max_waiters')->min(0)->defaultNull()->info('The most waiters for a key on a machine');
        $settings->arrayNode('except')->info('Resources that stay on the stores of Symfony')->scalarPrototype();
        $settings->booleanNode('commands')->defaultFalse()->info('Gives LockableTrait the locks of the default server');
        $settings->booleanNode('cache')->defaultFalse()->info('Computes a missing cache item once across all hosts');
        $settings->booleanNode('semaphores')->defaultTrue()->info('Sends framework.semaphore through distlock');
        $settings->arrayNode('sessions')->canBeEnabled()->children()
            ->floatNode('wait')->min(0)->defaultValue(30.0)->info('Seconds that a request waits for its session');
        return $tree;
    }
}
