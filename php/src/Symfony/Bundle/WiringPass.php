<?php

declare(strict_types=1);

namespace DistLock\Symfony\Bundle;

use DistLock\Locks;
use DistLock\Session\LockingSessionHandler;
use DistLock\Symfony\DistLockStore;
use DistLock\Symfony\Dsn;
use DistLock\Symfony\SemaphoreStore;
use Symfony\Component\Console\Command\LockableTrait;
use Symfony\Component\DependencyInjection\ChildDefinition;
use Symfony\Component\DependencyInjection\Compiler\CompilerPassInterface;
use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\DependencyInjection\Definition;
use Symfony\Component\DependencyInjection\Exception\LogicException;
use Symfony\Component\DependencyInjection\Reference;
use Symfony\Component\Lock\LockFactory;

/**
 * Defines the bundle's services. The factories of framework.lock stay, with their loggers, and get new stores.
 *
 * @internal
 */
final class WiringPass implements CompilerPassInterface
{
    public function process(ContainerBuilder $container): void
    {
        $settings = $container->getParameter(DistLockExtension::SETTINGS);
        $container->getParameterBag()->remove(DistLockExtension::SETTINGS);
        $options = array_filter(
            ['prefix' => $settings['prefix'], 'table' => $settings['table'], 'maxWaiters' => $settings['max_waiters']],
            fn (mixed $value): bool => $value !== null,
        );
        $isTest = $container->has('test.service_container');
        $default = [$settings['url'], $options, $isTest];
        $resources = array_diff_key(self::resources($container, 'lock'), array_flip($settings['except']));
        foreach ($resources as $name => $factory) {
            $old = (string) $factory->getArgument(0);
            $server = $settings['url'] === null
                ? [...self::serverOf($container, "$name", $old, $options), $isTest]
                : $default;
            $store = self::service(DistLockStore::class, 'store', [...$server, $settings['wait'], $settings['renew']]);
            $container->setDefinition("distlock.store.$name", $store);
            $factory->replaceArgument(0, new Reference("distlock.store.$name"));
            // Symfony 5.4 also offers the store itself, under aliases.
            foreach ($container->getAliases() as $id => $alias) {
                if ((string) $alias === $old) {
                    $container->setAlias($id, "distlock.store.$name");
                }
            }
            $default = $name === 'default' ? $server : $default;
        }

        $container->setDefinition(Locks::class, self::service(Locks::class, 'locks', $default));
        if ($isTest) {
            // So that it is there for a test even where no service uses it.
            $container->getDefinition(Locks::class)->setPublic(true);
        }
        if ($settings['sessions']['enabled']) {
            self::lockSessions($container, $default, $settings['sessions']['wait']);
        }
        if ($settings['commands']) {
            self::lockCommands($container, $default, $settings['wait']);
        }
        if ($settings['cache']) {
            (new CacheWiring($container))->wire();
        }
        if ($settings['semaphores']) {
            self::replaceSemaphoreStores($container, [$settings['url'], $settings['prefix'], $isTest]);
        }
        // DoctrineBundle reads this tag. Without it, nothing uses the service.
        $filter = $container->register(SchemaFilter::class, SchemaFilter::class);
        $filter->addArgument($settings['table'] ?? Dsn::TABLE)->addTag('doctrine.dbal.schema_filter');
        if ($container->has('profiler')) {
            $panel = ['id' => 'distlock', 'template' => '@DistLock/panel.html.twig'];
            $collector = $container->register(LockCollector::class, LockCollector::class);
            $collector->setPublic(true)->addTag('data_collector', $panel);
        }
    }

    /** @return array<string, Definition> the factory of each resource, unless the application has replaced it */
    private static function resources(ContainerBuilder $container, string $component): array
    {
        $factories = [];
        foreach ($container->getDefinitions() as $id => $definition) {
            $parent = $definition instanceof ChildDefinition ? $definition->getParent() : null;
            if ($parent === "$component.factory.abstract" && preg_match('/^\w+\.(.+)\.factory$/', $id, $name)) {
                $factories[$name[1]] = $definition;
            }
        }
        return $factories;
    }

    /**
     * @param array<string, mixed> $options
     * @return array{string|list<string>, array<string, mixed>} the DSN and the options that stand for a store
     */
    private static function serverOf(ContainerBuilder $container, string $resource, string $id, array $options): array
    {
        if (preg_match('/^\.lock\.(flock|semaphore)\.store$/', $id, $local)) {
            // Where Symfony has these services, it keeps the local locks of two projects apart.
            return [$local[1], ['prefix' => '%kernel.project_dir%:' . ($options['prefix'] ?? '')] + $options];
        }
        $dsn = $container->getDefinition($id)->getArgument(0);
        if (is_array($dsn)) {
            $ofMember = fn (Reference $member): mixed => self::serverOf($container, $resource, "$member", [])[0];
            return [array_map($ofMember, $dsn), $options];
        }
        return is_string($dsn) ? [$dsn, $options] : throw new LogicException(
            "The lock resource \"$resource\" names a service, and distlock needs a DSN."
            . ' Give it one, set "distlock.url", or list the resource under "distlock.except".',
        );
    }

    /** @param list<mixed> $settings for Services::semaphores(), after the DSN */
    private static function replaceSemaphoreStores(ContainerBuilder $container, array $settings): void
    {
        foreach (self::resources($container, 'semaphore') as $name => $factory) {
            $dsn = current($container->getDefinition((string) $factory->getArgument(0))->getArguments());
            // One that names a service or a resource of framework.lock keeps its store.
            if (is_string($dsn) && !str_starts_with($dsn, 'lock:')) {
                $store = self::service(SemaphoreStore::class, 'semaphores', [$dsn, ...$settings]);
                $container->setDefinition("distlock.semaphore_store.$name", $store);
                $factory->replaceArgument(0, new Reference("distlock.semaphore_store.$name"));
            }
        }
    }

    /** @param list<mixed> $server */
    private static function lockSessions(ContainerBuilder $container, array $server, mixed $wait): void
    {
        if (!$container->has('session.handler')) {
            throw new LogicException('"distlock.sessions" needs "framework.session" to be enabled.');
        }
        $arguments = [...$server, new Reference('.inner'), $wait];
        $handler = self::service(LockingSessionHandler::class, 'sessions', $arguments);
        $container->setDefinition('distlock.session_handler', $handler)->setDecoratedService('session.handler');
    }

    /** @param list<mixed> $server */
    private static function lockCommands(ContainerBuilder $container, array $server, mixed $wait): void
    {
        if (!property_exists(LockableTrait::class, 'lockFactory')) {
            throw new LogicException('"distlock.commands" needs Symfony 7.1 or later.');
        }
        // The trait's own locks never expire, so these are renewed.
        $store = self::service(DistLockStore::class, 'store', [...$server, $wait, true]);
        $container->register('distlock.command_factory', LockFactory::class)->addArgument($store);
        foreach ($container->findTaggedServiceIds('console.command') as $id => $_) {
            $command = $container->getDefinition($id);
            $class = $container->getReflectionClass($command->getClass(), false);
            while ($class && !in_array(LockableTrait::class, $class->getTraitNames(), true)) {
                $class = $class->getParentClass();
            }
            if ($class && $command->getConfigurator() === null) {
                $arguments = [new Reference('distlock.command_factory'), $class->name];
                $command->setConfigurator([self::service(\Closure::class, 'lockable', $arguments), '__invoke']);
            }
        }
    }

    /** @param list<mixed> $arguments */
    private static function service(string $class, string $method, array $arguments): Definition
    {
        return (new Definition($class, $arguments))->setFactory([Services::class, $method]);
    }
}
