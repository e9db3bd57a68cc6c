<?php

declare(strict_types=1);

namespace DistLock\Tests\Symfony;

use DistLock\Symfony\DistLockStore;
use DistLock\Harness\TempDir;
use DistLock\Tests\Support\TestCase;
use Symfony\Component\Lock\LockFactory;
use Symfony\Component\Lock\LockInterface;

/** Every DSN of Symfony's StoreFactory works, or is refused by name. */
final class DsnTest extends TestCase
{
    protected function setUp(): void
    {
        parent::setUp();
        $this->iniSet('distlock.path', TempDir::create());
    }

    public static function working(): iterable
    {
        foreach (['flock', 'semaphore', 'semaphore://shop'] as $dsn) {
            yield $dsn => [fn () => $dsn];
        }
        yield 'flock://' => [fn () => 'flock://' . TempDir::create()];
        $schemes = [
            'redis' => ['redis', 'valkey'],
            'memcached' => ['memcached'],
            'mysql' => ['mysql', 'mysql2'],
            'postgres' => [
                'pgsql', 'postgres', 'postgresql', 'pgsql+advisory', 'postgres+advisory', 'postgresql+advisory',
            ],
        ];
        foreach ($schemes as $backend => $names) {
            foreach ($names as $scheme) {
                yield "$scheme://" => [fn () => $scheme . strstr(self::backend($backend)->url(), '://')];
            }
        }
        foreach (['mysql' => 'mysql', 'pgsql' => 'postgres', 'pgsql+advisory' => 'postgres'] as $driver => $backend) {
            yield "$driver:" => [function () use ($driver, $backend) {
                $url = parse_url(self::backend($backend)->url());
                $login = "user={$url['user']}" . (isset($url['pass']) ? ';password=' . urldecode($url['pass']) : '');
                return "$driver:host={$url['host']};port={$url['port']};dbname=" . substr($url['path'], 1) . ";$login";
            }];
        }
    }

    /** @dataProvider working */
    public function testExcludesAnotherProcess(\Closure $dsn): void
    {
        [$dsn, $name, $path] = [$dsn(), $this->key, ini_get('distlock.path')];
        $isFree = function () use ($dsn, $name, $path) {
            ini_set('distlock.path', $path);
            return (new LockFactory(new DistLockStore($dsn)))->createLock($name)->acquire();
        };
        [$peer, $lock] = [self::peer(), $this->lockOn($dsn)];
        $this->assertTrue($lock->acquire());
        $this->assertFalse($peer->run($isFree));
        $lock->release();
        $this->assertTrue($peer->run($isFree));
    }

    public function testSeparateStoresStaySeparate(): void
    {
        $locks = array_map($this->lockOn(...), ['in-memory', 'in-memory', 'semaphore://a', 'semaphore://b']);
        $this->assertSame([true, true, true, true], array_map(fn ($lock) => $lock->acquire(), $locks));
        $factory = new LockFactory(new DistLockStore('in-memory'));
        [$first, $second] = [$factory->createLock($this->key), $factory->createLock($this->key)];
        $this->assertSame([true, false], [$first->acquire(), $second->acquire()]);
    }

    public function testOthersAreRefusedByName(): void
    {
        $dsns = ['null', 'sqlite:/tmp/hunter2', 'oci:dbname=hunter2', 'sqlsrv:PWD=hunter2'];
        foreach (['dynamodb', 'mongodb', 'mongodb+srv', 'mssql', 'oci8', 'pdo_oci', 'sqlite3', 'zookeeper'] as $name) {
            $dsns[] = "$name://app:hunter2@127.0.0.1";
        }
        foreach ($dsns as $dsn) {
            $message = $this->assertThrows(\ValueError::class, fn () => new DistLockStore($dsn))->getMessage();
            $this->assertStringContainsString('"' . strtok($dsn, ':') . '"', $message);
            $this->assertStringNotContainsString('hunter2', $message);
        }
    }

    private function lockOn(string $dsn): LockInterface
    {
        return (new LockFactory(new DistLockStore($dsn)))->createLock($this->key);
    }
}
