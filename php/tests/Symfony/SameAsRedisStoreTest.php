<?php

declare(strict_types=1);

namespace DistLock\Tests\Symfony;

use DistLock\Symfony\DistLockStore;
use DistLock\Tests\Support\TestCase;
use Symfony\Component\Lock\Exception\LockExpiredException;
use Symfony\Component\Lock\LockFactory;
use Symfony\Component\Lock\Store\RedisStore;

/** Each case runs on Symfony's own Redis store and on ours, and must give the same results. */
final class SameAsRedisStoreTest extends TestCase
{
    public static function names(): iterable
    {
        yield 'empty' => [''];
        yield '1,025 bytes' => [str_repeat('n', 1025)];
        yield '5,000 bytes' => [str_repeat('n', 5000)];
        yield 'our marker' => ['a~distlock~queue'];
        yield 'binary' => ["\0\r\n {a} \xff"];
    }

    public static function ttls(): iterable
    {
        // Symfony's store takes a TTL of 0.0005 s only if the server answers that fast. 1e-6 is always too short.
        foreach ([-1.0, 0.0, 1e-6, 40 * 86400.0, 4e8] as $ttl) {
            yield "$ttl" => [$ttl];
        }
    }

    /** @dataProvider names */
    public function testOddName(string $name): void
    {
        $this->assertAlike(function (LockFactory $factory) use ($name) {
            [$first, $second, $other] = array_map($factory->createLock(...), [$name, $name, "$name."]);
            return [
                $first->acquire(), $second->acquire(), $other->acquire(), $first->refresh(), $first->acquireRead(),
                $second->acquireRead(), $first->release(), $second->acquire(),
            ];
        });
    }

    /** @dataProvider ttls */
    public function testOddTtl(float $ttl): void
    {
        $this->assertAlike(function (LockFactory $factory, string $name) use ($ttl) {
            [$odd, $plain] = [$factory->createLock($name, $ttl), $factory->createLock($name)];
            return [
                self::outcome($odd->acquire(...)), $odd->isAcquired(), $plain->acquire(), $odd->release(),
                $plain->acquire(), self::outcome(fn () => $plain->refresh($ttl)), $plain->isAcquired(),
                $plain->getRemainingLifetime() > 39 * 86400,
            ];
        });
    }

    public function testTtlBelowAMillisecondLeavesNoLock(): void
    {
        $factory = new LockFactory(new DistLockStore(self::redis()->url()));
        $outcome = self::outcome($factory->createLock($this->key, 0.0005, false)->acquire(...));
        $this->assertTrue($outcome === true || end($outcome) === LockExpiredException::class);
        $this->assertLessThanOrEqual(50, self::redis()->call('PTTL', $this->key));
    }

    public function testTtlBeyondWhatABackendStores(): void
    {
        foreach (['memcached', 'mysql-table', 'postgres-table', 'redlock'] as $backend) {
            $store = new DistLockStore(self::backend($backend)->url(), null, 4e8, ...self::optionsOf($backend));
            $factory = new LockFactory($store);
            [$first, $second] = [$factory->createLock($this->key, 5e8), $factory->createLock($this->key)];
            $this->assertSame([true, false], [$first->acquire(), $second->acquire()], $backend);
        }
    }

    public function testLongNameKeepsSymfonysKey(): void
    {
        [$theirs, $ours] = array_map(fn ($factory) => $factory->createLock(str_pad($this->key, 2048)), self::both());
        $this->assertSame([true, false], [$theirs->acquire(), $ours->acquire()]);
    }

    /** What it returns, or the classes of what it throws. */
    private static function outcome(\Closure $call): mixed
    {
        try {
            return $call();
        } catch (\Throwable $thrown) {
            for ($classes = []; $thrown !== null; $thrown = $thrown->getPrevious()) {
                $classes[] = $thrown::class;
            }
            return $classes;
        }
    }

    private static function both(): array
    {
        $client = new \Redis();
        $client->connect('127.0.0.1', self::redis()->port);
        return [new LockFactory(new RedisStore($client)), new LockFactory(new DistLockStore(self::redis()->url()))];
    }

    private function assertAlike(\Closure $case): void
    {
        [$theirs, $ours] = self::both();
        $this->assertSame($case($theirs, "$this->key-theirs"), $case($ours, "$this->key-ours"));
    }
}
