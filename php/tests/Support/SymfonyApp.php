<?php

declare(strict_types=1);

namespace DistLock\Tests\Support;

use Composer\InstalledVersions;
use DistLock\Harness\TempDir;
use DistLock\Symfony\Bundle\DistLockBundle;
use Symfony\Bundle\FrameworkBundle\FrameworkBundle;
use Symfony\Bundle\TwigBundle\TwigBundle;
use Symfony\Bundle\WebProfilerBundle\WebProfilerBundle;
use Symfony\Component\Config\Loader\LoaderInterface;
use Symfony\Component\DependencyInjection\Argument\TaggedIteratorArgument;
use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\HttpKernel\Kernel;
use Symfony\Component\HttpKernel\Log\Logger;

/** A real kernel with the bundle. Its services are a Shop and a Partner. */
final class SymfonyApp extends Kernel
{
    public readonly string $directory;

    /** @param array<string, array<string, mixed>> $settings by the name of the extension */
    public function __construct(private readonly array $settings, ?string $directory = null)
    {
        $this->directory = $directory ?? TempDir::create();
        // Symfony asks Composer which packages are for development only.
        class_exists(InstalledVersions::class) || require 'Composer/InstalledVersions.php';
        InstalledVersions::reload(['root' => ['name' => 'shop/app'], 'versions' => []]);
        // The name of the container's class comes from the environment.
        parent::__construct('test' . md5($this->directory), false);
    }

    public function registerBundles(): iterable
    {
        $profiling = isset($this->settings['web_profiler']) ? [new TwigBundle(), new WebProfilerBundle()] : [];
        return [new FrameworkBundle(), new DistLockBundle(), ...$profiling];
    }

    public function registerContainerConfiguration(LoaderInterface $loader): void
    {
        $profiler = isset($this->settings['web_profiler']) ? dirname(
            (new \ReflectionClass(WebProfilerBundle::class))->getFileName(),
        ) : null;
        $routes = var_export(['class' => Shop::class, 'profiler' => $profiler], true);
        file_put_contents("$this->directory/routes.php", <<<PHP
            <?php
            return function (\$routes) {
                ['class' => \$class, 'profiler' => \$profiler] = $routes;
                \$routes->add('sell', '/sell')->controller([\$class, 'sell']);
                \$routes->add('visit', '/visit')->controller([\$class, 'visit']);
                foreach (\$profiler ? ['profiler', 'wdt'] : [] as \$name) {
                    \$routes->import(glob("\$profiler/Resources/config/routing/\$name.*")[0])->prefix("/_\$name");
                }
            };
            PHP);
        $loader->load(function (ContainerBuilder $container): void {
            $router = ['resource' => "$this->directory/routes.php", 'utf8' => true];
            $container->loadFromExtension('framework', ['secret' => 'secret', 'test' => true, 'router' => $router]);
            array_map($container->loadFromExtension(...), array_keys($this->settings), $this->settings);
            $container->register('logger', Logger::class)->setArguments(['debug', "$this->directory/log"]);
            $container->autowire(Shop::class)->setPublic(true);
            $filters = new TaggedIteratorArgument('doctrine.dbal.schema_filter');
            $container->autowire(Partner::class)->setPublic(true)->addArgument($filters);
            $container->register(LockedCommand::class)->setPublic(true)->addTag('console.command', ['command' => 'a']);
        });
    }

    public function getProjectDir(): string
    {
        return $this->directory;
    }

    public function service(string $id): object
    {
        $this->boot();
        return $this->getContainer()->get($id);
    }
}
