<?php

declare(strict_types=1);

namespace DistLock\Tests\Support;

use DistLock\Lock;
use DistLock\Harness\Backend;
use DistLock\Harness\BackendTable;
use DistLock\Harness\Peer;
use DistLock\Harness\RedisServer;

/** Tests share one server of each kind, and each has a key of its own. */
abstract class TestCase extends \PHPUnit\Framework\TestCase
{
    /** @var array<string, Backend> */
    private static array $backends = [];

    protected string $key;

    protected function setUp(): void
    {
        $this->key = 'key-' . bin2hex(random_bytes(4));
    }

    protected static function backend(string $name): Backend
    {
        return self::$backends[$name] ??= Backend::start($name);
    }

    protected static function redis(): RedisServer
    {
        return self::backend('redis')->stores[0];
    }

    /** A data provider's rows: the names of the backends with these capabilities. */
    protected static function backendsWith(string $capabilities): iterable
    {
        foreach (array_keys(BackendTable::rows()) as $name) {
            if (BackendTable::meets($name, $capabilities)) {
                yield $name => [$name];
            }
        }
    }

    /** What a backend needs besides its URL. */
    protected static function optionsOf(string $name): array
    {
        return array_intersect_key(self::backend($name)->arguments(), ['table' => 0]);
    }

    /** The extension's own lock on this test's key. */
    protected function plainLock(string $backend = 'redis', mixed ...$options): Lock
    {
        return self::backend($backend)->lock($this->key, ...$options);
    }

    /** A second process that can load the package. */
    protected static function peer(): Peer
    {
        $peer = new Peer();
        $bootstrap = dirname(__DIR__) . '/bootstrap.php';
        $peer->run(fn () => require $bootstrap);
        return $peer;
    }

    /** How many requests $work sends to the shared Redis. A read of the epoch's marker is part of another's packet. */
    protected static function countRequests(callable $work): int
    {
        $monitor = self::redis()->client();
        $monitor->call('MONITOR');
        $work();
        self::redis()->call('ECHO', 'end of work');
        for ($count = 0; !str_contains($line = $monitor->read(), 'end of work');) {
            $count += (int) !preg_match('/ lua\] |"GET" "~distlock~epoch"/', $line);
        }
        return $count;
    }

    /**
     * @template T of \Throwable
     * @param class-string<T> $class
     * @return T
     */
    protected static function assertThrows(string $class, callable $work): \Throwable
    {
        try {
            $work();
        } catch (\Throwable $thrown) {
            self::assertInstanceOf($class, $thrown, (string) $thrown);
            return $thrown;
        }
        self::fail("Expected $class");
    }
}
