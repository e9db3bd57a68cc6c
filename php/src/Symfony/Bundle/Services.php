<?php

declare(strict_types=1);

namespace DistLock\Symfony\Bundle;

use DistLock\Locks;
use DistLock\Session\LockingSessionHandler;
use DistLock\Symfony\DistLockStore;
use DistLock\Symfony\Dsn;
use DistLock\Symfony\SemaphoreStore;
use DistLock\Testing\FakeLocks;
use Symfony\Component\Lock\LockFactory;

/**
 * Makes the bundle's services at run time, when the environment variables in their settings are known.
 *
 * @internal
 */
final class Services
{
    /** @param string|list<string>|null $dsn null if nothing names a server */
    public static function locks(#[\SensitiveParameter] string|array|null $dsn, array $options, bool $isTest): Locks
    {
        // With the prefix of the stores, so that one name is one lock.
        [$url, $options] = Dsn::translate(...self::server($dsn, Dsn::prefixed('', $options), $isTest));
        return FakeLocks::isNamedBy($url) ? FakeLocks::shared(...$options) : new Locks($url, ...$options);
    }

    /** @param string|list<string>|null $dsn */
    public static function store(
        #[\SensitiveParameter] string|array|null $dsn,
        array $options,
        bool $isTest,
        ?float $wait,
        bool $renew,
    ): DistLockStore {
        [$dsn, $options] = self::server($dsn, $options, $isTest);
        return new DistLockStore($dsn, $wait, null, $renew, ...$options);
    }

    /** @param string|list<string>|null $dsn */
    public static function sessions(
        #[\SensitiveParameter] string|array|null $dsn,
        array $options,
        bool $isTest,
        \SessionHandlerInterface $handler,
        float $wait,
    ): LockingSessionHandler {
        [$url, $options] = Dsn::translate(...self::server($dsn, Dsn::prefixed('', $options), $isTest));
        return new LockingSessionHandler($handler, $url, $wait, null, ...$options);
    }

    /** The bundle's URL may name a server without permits, so only the fake replaces a resource's own DSN. */
    public static function semaphores(
        #[\SensitiveParameter] string $dsn,
        #[\SensitiveParameter] ?string $url,
        ?string $prefix,
        bool $isTest,
    ): SemaphoreStore {
        return new SemaphoreStore(self::server(FakeLocks::isNamedBy("$url") ? $url : $dsn, [], $isTest)[0], $prefix);
    }

    /** LockableTrait keeps its factory private. One that the command has chosen itself stays. */
    public static function lockable(LockFactory $factory, string $declaringClass): \Closure
    {
        $property = new \ReflectionProperty($declaringClass, 'lockFactory');
        return static function (object $command) use ($factory, $property): void {
            $property->setValue($command, $property->getValue($command) ?? $factory);
        };
    }

    /**
     * @param string|list<string>|null $dsn
     * @param array<string, mixed> $options
     * @return array{string|list<string>, array<string, mixed>}
     */
    private static function server(#[\SensitiveParameter] string|array|null $dsn, array $options, bool $isTest): array
    {
        $dsn ??= throw new \LogicException('Set "distlock.url", or give "framework.lock" a default resource.');
        if (!$isTest && FakeLocks::isNamedBy($dsn)) {
            throw new \LogicException('fake:// keeps no other process out, so it needs "framework.test" to be on.');
        }
        // One "table" serves all resources, of which only some may be on a SQL server.
        if (!Dsn::isSql($dsn)) {
            unset($options['table']);
        }
        return [$dsn, $options];
    }
}
