<?php

declare(strict_types=1);

namespace DistLock\Tests\Transaction;

use DistLock\LockException;
use DistLock\Locks;
use DistLock\LostException;
use DistLock\Tests\Support\NewLaravelApp;
use DistLock\Tests\Support\Stockroom;
use DistLock\Tests\Support\TestCase;
use DistLock\TimeoutException;
use Illuminate\Database\Events\TransactionBeginning;
use Illuminate\Foundation\Testing\DatabaseTransactionsManager;
use Illuminate\Foundation\Testing\RefreshDatabase;

/** transaction() with each library's connection, on each database. */
final class LibrariesTest extends TestCase
{
    private Locks $locks;

    private ?\PDO $observer = null;

    protected function setUp(): void
    {
        parent::setUp();
        $this->locks = new Locks(self::redis()->url(), wait: 20.0);
    }

    protected function tearDown(): void
    {
        $this->observer = null;
    }

    public static function connections(): iterable
    {
        foreach (['mysql', 'pgsql:repeatable read', 'sqlite'] as $kind) {
            foreach (['pdo', 'silent-pdo', 'doctrine', 'doctrine-native', 'laravel'] as $library) {
                yield "$library on $kind" => [$kind, $library];
            }
        }
        yield 'pdo on pgsql' => ['pgsql', 'pdo'];
        yield 'pdo through a pooler' => ['pgbouncer:serializable', 'pdo'];
    }

    /** @dataProvider connections */
    public function testCommitsUnderTheLockOrRollsBack(string $kind, string $library): void
    {
        $room = Stockroom::empty($kind);
        $connection = $room->connect($library);
        $result = $this->locks->transaction($this->key, $connection, function ($given) use ($connection, $room): array {
            return [$given === $connection, Stockroom::sell($given), $this->plainLock()->isLocked(), $room->sales()];
        });
        self::assertSame([[true, 1, true, []], [1]], [$result, $room->sales()]);

        $scope = new \DistLock\Scope();
        $failures = [
            \DomainException::class => fn () => throw new \DomainException(),
            LockException::class => fn () => yield,
            LostException::class => fn () => $scope->close(),
        ];
        foreach ($failures as $class => $fail) {
            $work = fn () => [Stockroom::sell($connection), $fail()][1];
            $run = fn () => $this->locks->transaction($this->key, $connection, $work);
            self::assertSame($class, self::assertThrows($class, $run)::class);
            self::assertSame([1], $room->sales());
            $this->assertNothingIsLeft($room, $connection);
        }
    }

    /** @dataProvider connections */
    public function testTheDatabaseKeepsOutWhomTheLockServerLetsIn(string $kind, string $library): void
    {
        $room = Stockroom::empty($kind);
        [$first, $second] = [$room->connect($library), $room->connect($library)];
        $elsewhere = new Locks('memory://');
        $this->locks->transaction($this->key, $first, function () use ($elsewhere, $second): void {
            $enter = fn () => $elsewhere->transaction([$this->key, 'a', 'b'], $second, self::fail(...), wait: 0.02);
            self::assertThrows(TimeoutException::class, $enter);
        });
        self::assertSame(1, $elsewhere->transaction(['a', 'b'], $first, Stockroom::sell(...), wait: 0));
        $this->assertNothingIsLeft($room, $second);
    }

    /** @dataProvider connections */
    public function testRefusesAnOpenTransactionAndLeavesItAlone(string $kind, string $library): void
    {
        $room = Stockroom::empty($kind);
        $connection = $room->connect($library);
        $connection->beginTransaction();
        Stockroom::sell($connection);
        $run = fn () => $this->locks->transaction($this->key, $connection, self::fail(...));
        self::assertStringContainsString('already', self::assertThrows(LockException::class, $run)->getMessage());
        $connection->commit();
        self::assertSame([1], $room->sales());
    }

    /** @dataProvider connections */
    public function testCommitsNothingAfterTheWorkHasEndedItsTransaction(string $kind, string $library): void
    {
        $room = Stockroom::empty($kind);
        $connection = $room->connect($library);
        $query = fn (string $sql) => Stockroom::query($connection, $sql);
        $sell = fn () => Stockroom::sell($connection);
        $works = [
            fn () => $connection->commit(),
            fn () => [$sell(), $connection->rollBack()],
            fn () => [$connection->commit(), $connection->beginTransaction(), $sell()],
            fn () => $query('COMMIT'),
            fn () => [$query('ROLLBACK'), $query('BEGIN'), $sell()],
        ];
        if (!$connection instanceof \PDO) {
            $works[] = fn () => [$connection->beginTransaction(), $sell()];
            $works[] = fn () => [$connection->beginTransaction(), $sell(), $query('ROLLBACK')];
            $works[] = fn () => [
                $sell(),
                $library === 'laravel' ? $connection->reconnect() : $connection->close(),
                $connection->beginTransaction(),
                $sell(),
            ];
        }
        if ($room->driver === 'mysql') {
            $works[] = fn () => $query('CREATE TABLE IF NOT EXISTS other (n INT)');
        }
        if ($room->driver === 'pgsql') {
            $works[] = function () use ($sell, $query): void {
                $sell();
                try {
                    $query('DELETE FROM missing');
                } catch (\Exception) {
                    // COMMIT would report success, and roll back.
                }
            };
        }
        foreach ($works as $number => $work) {
            $run = fn () => $this->locks->transaction($this->key, $connection, $work);
            $message = self::assertThrows(LockException::class, $run)->getMessage();
            self::assertStringContainsString('did not commit', $message, "work $number");
            self::assertSame([], $room->sales(), "work $number");
            $this->assertNothingIsLeft($room, $connection);
        }
    }

    /** @dataProvider libraries */
    public function testAFailedCommitThrows(string $library): void
    {
        foreach (['pgsql', 'sqlite'] as $kind) {
            $room = Stockroom::empty($kind);
            $connection = $room->connect($library);
            $this->observer = null;
            $kind === 'sqlite' && Stockroom::query($connection, 'PRAGMA foreign_keys = ON');
            $columns = 'id INT PRIMARY KEY, parent INT REFERENCES parts (id) DEFERRABLE INITIALLY DEFERRED';
            Stockroom::query($connection, "CREATE TABLE IF NOT EXISTS parts ($columns)");
            $failure = self::assertThrows(\Exception::class, fn () => $this->locks->transaction(
                $this->key,
                $connection,
                fn ($given) => [Stockroom::sell($given), Stockroom::query($given, 'INSERT INTO parts VALUES (1, 2)')],
            ));
            self::assertStringContainsStringIgnoringCase('foreign key', $failure->getMessage());
            self::assertSame([], $room->sales());
            $this->assertNothingIsLeft($room, $connection);
        }
    }

    public static function libraries(): array
    {
        return [['silent-pdo'], ['doctrine'], ['laravel']];
    }

    public function testLaravelReadsFromTheWriter(): void
    {
        [$room, $replica] = [Stockroom::empty('sqlite'), Stockroom::empty('sqlite-wal')];
        Stockroom::sell($room->pdo());
        $connection = $room->laravel(['read' => $replica->laravelSettings(), 'write' => $room->laravelSettings()]);
        self::assertEquals(0, Stockroom::query($connection, 'SELECT COUNT(*) FROM sales'));
        self::assertSame(2, $this->locks->transaction($this->key, $connection, Stockroom::sell(...)));
    }

    public function testLaravelsListenersRunUnderTheLockAndItsCallbacksAfterIt(): void
    {
        $room = Stockroom::empty('mysql');
        $connection = $room->laravel();
        $seen = [];
        $look = function () use ($room, &$seen): void {
            try {
                $seen[] = (new Locks('memory://'))->transaction($this->key, $room->pdo(), fn () => 'free', wait: 0);
            } catch (TimeoutException) {
                $seen[] = 'taken';
            }
        };
        $connection->getEventDispatcher()->listen(TransactionBeginning::class, $look);
        $work = function () use ($connection, $look): void {
            $connection->transaction(fn () => $connection->afterCommit(function () use ($connection, $look): void {
                $look();
                $connection->getEventDispatcher()->forget(TransactionBeginning::class);
                $this->locks->transaction($this->key, $connection, Stockroom::sell(...), wait: 0);
                throw new LostException('another lock');
            }));
            Stockroom::sell($connection);
        };
        $run = fn () => $this->locks->transaction($this->key, $connection, $work);
        self::assertNotInstanceOf(LostException::class, self::assertThrows(LockException::class, $run));
        self::assertSame([['taken', 'taken', 'free'], [1, 2]], [$seen, $room->sales()]);
    }

    /** As under RefreshDatabase. */
    public function testNestsInTheTransactionOfALaravelTest(): void
    {
        $app = NewLaravelApp::boot('distlock-fake');
        $connection = $app['db']->connection();
        $connection->statement('CREATE TABLE sales (n INT)');
        if (class_exists(DatabaseTransactionsManager::class)) {
            $connection->setTransactionManager(new DatabaseTransactionsManager(['main']));
        }
        $connection->beginTransaction();
        $test = new class () {
            use RefreshDatabase;

            public function sell(Locks $locks, object $connection, \Closure $work): mixed
            {
                return $locks->transaction('stock', $connection, $work);
            }
        };
        $sell = fn (\Closure $work) => $test->sell($app[Locks::class], $connection, $work);
        $outsideTheTest = fn () => $app[Locks::class]->transaction('stock', $connection, self::fail(...));
        self::assertThrows(LockException::class, $outsideTheTest);
        self::assertSame(1, $sell(Stockroom::sell(...)));
        $failing = fn () => [Stockroom::sell($connection), throw new \DomainException()];
        self::assertThrows(\DomainException::class, fn () => $sell($failing));
        self::assertThrows(LockException::class, fn () => $connection->transaction(fn () => $sell(self::fail(...))));
        self::assertSame([1, 1], [$connection->table('sales')->count(), $connection->transactionLevel()]);
        $connection->rollBack();
        self::assertSame(0, $connection->table('sales')->count());
    }

    /** Another connection gets both locks at once, and this one can be used again. */
    private function assertNothingIsLeft(Stockroom $room, object $connection): void
    {
        foreach ([$this->observer ??= $room->pdo(), $connection] as $next) {
            self::assertTrue($this->locks->transaction($this->key, $next, fn () => true, wait: 2.0));
        }
    }
}
