<?php

declare(strict_types=1);

namespace DistLock\Tests\Transaction;

use DistLock\DeadlockException;
use DistLock\Harness\Clock;
use DistLock\Harness\FpmPool;
use DistLock\Harness\PeerContext;
use DistLock\Harness\RedisServer;
use DistLock\LockException;
use DistLock\Locks;
use DistLock\Tests\Support\Stockroom;
use DistLock\Tests\Support\TestCase;
use DistLock\TimeoutException;

final class FaultsTest extends TestCase
{
    /** @dataProvider servers */
    public function testALockOnTheSameDatabaseIsNotInTheWay(string $kind): void
    {
        $room = Stockroom::empty($kind);
        $locks = new Locks($room->url(), wait: 20.0);
        self::assertSame(1, $locks->transaction($this->key, $room->pdo(), Stockroom::sell(...)));
    }

    public static function servers(): array
    {
        return [['mysql'], ['pgsql']];
    }

    /**
     * @testWith ["mysql"]
     *           ["pgsql:repeatable read"]
     *           ["pgbouncer:serializable"]
     *           ["sqlite-wal"]
     */
    public function testOneWhoWaitedInTheDatabaseSeesTheCommitBeforeIt(string $kind): void
    {
        [$room, $key, $peer] = [Stockroom::empty($kind), $this->key, self::peer()];
        $url = self::redis()->url();
        (new Locks('memory://'))->transaction($key, $room->pdo(), function (\PDO $pdo) use ($room, $key, $peer, $url) {
            Stockroom::sell($pdo);
            $peer->begin(fn () => (new Locks($url))->transaction($key, $room->pdo(), Stockroom::sell(...)));
            Clock::until(fn () => $this->plainLock()->isLocked(), 'the peer to pass the lock server');
            self::assertTrue($peer->staysBusy(0.1));
        });
        self::assertSame(2, $peer->result());
        if ($room->driver === 'pgsql') {
            $own = 'database = (SELECT oid FROM pg_database WHERE datname = current_database())';
            $count = "SELECT COUNT(*) FROM pg_locks WHERE locktype = 'advisory' AND $own";
            self::assertEquals(0, Stockroom::query($room->pdo(), $count));
            $level = fn (\PDO $pdo) => Stockroom::query($pdo, "SELECT current_setting('transaction_isolation')");
            self::assertStringEndsWith((new Locks($url))->transaction($key, $room->pdo(), $level), $kind);
        }
    }

    /**
     * @testWith ["mysql"]
     *           ["pgsql"]
     *           ["sqlite"]
     */
    public function testOneWaitCoversBothLocks(string $kind): void
    {
        $room = Stockroom::empty($kind);
        (new Locks('memory://'))->transaction($this->key, $room->pdo(), function () use ($room): void {
            $wait = Clock::scaled(0.6);
            $earlier = $this->plainLock(ttl: 0.8 * $wait, renew: false);
            $earlier->lock();
            $earlier->disown();
            $locks = new Locks(self::redis()->url(), wait: $wait);
            $run = fn () => $locks->transaction($this->key, $room->pdo(), self::fail(...));
            $took = Clock::measure(fn () => self::assertThrows(TimeoutException::class, $run));
            self::assertTrue($took >= 0.99 * $wait && $took < 1.7 * $wait, "$took s");
            self::assertFalse($this->plainLock()->isLocked());
        });
    }

    public function testAnEndlessWaitForItselfIsADeadlock(): void
    {
        [$room, $locks] = [Stockroom::empty('pgsql'), new Locks('memory://', reentrant: true)];
        $inner = fn () => $locks->transaction($this->key, $room->pdo(), self::fail(...));
        self::assertThrows(DeadlockException::class, fn () => $locks->transaction($this->key, $room->pdo(), $inner));
    }

    public function testKeysUnderDifferentPrefixesDoNotMeet(): void
    {
        [$room, $locks] = [Stockroom::empty('mysql'), new Locks('memory://', wait: 0)];
        $inner = fn () => $locks->transaction($this->key, $room->pdo(), Stockroom::sell(...), prefix: 'b:');
        self::assertSame(1, $locks->transaction($this->key, $room->pdo(), $inner, prefix: 'a:'));
    }

    public function testSaysNothingAboutTheLockAfterACommit(): void
    {
        $server = new RedisServer();
        $pdo = new class ('sqlite::memory:') extends \PDO {
            public \Closure $afterCommit;

            public function commit(): bool
            {
                return [parent::commit(), ($this->afterCommit)()][0];
            }
        };
        $events = [];
        $previous = \DistLock\listen(function (object $event) use (&$events): void {
            $events[] = $event->type;
        });
        $locks = new Locks($server->url() . '?grace=0', onLost: fn () => throw new \DomainException());
        $faults = [
            'lost' => fn () => $server->call('DEL', "lock:$this->key") && Clock::pass(0.6),
            'error' => $server->kill(...),
        ];
        try {
            foreach ($faults as $event => $pdo->afterCommit) {
                self::assertSame('sold', $locks->transaction($this->key, $pdo, fn () => 'sold'));
                gc_collect_cycles();
                self::assertContains($event, $events);
            }
        } finally {
            \DistLock\listen($previous);
        }
    }

    /** @dataProvider servers */
    public function testAPersistentConnectionKeepsNoLockHoweverTheRequestEnds(string $kind): void
    {
        [$room, $key, $url] = [Stockroom::empty($kind), $this->key, self::redis()->url()];
        $pool = new FpmPool(ini: ['memory_limit' => '16M']);
        [$bootstrap, $packed] = [dirname(__DIR__) . '/bootstrap.php', serialize($room)];
        foreach (['exit', 'fatal error', 'memory'] as $ending) {
            $output = $pool->run(function () use ($bootstrap, $packed, $key, $url, $ending): void {
                require $bootstrap;
                register_shutdown_function(fn () => exit);
                $pdo = unserialize($packed)->pdo([\PDO::ATTR_PERSISTENT => true]);
                (new Locks($url))->transaction($key, $pdo, function (\PDO $pdo) use ($ending): void {
                    echo 'sale ', Stockroom::sell($pdo);
                    for ($heap = null; $ending === 'memory';) {
                        $heap = [$heap, str_repeat('x', 100)];
                    }
                    $ending === 'exit' ? exit : eval('class Exception {}');
                });
            });
            self::assertStringStartsWith('sale 1', $output);
            self::assertTrue((new Locks($url))->transaction($key, $room->pdo(), fn () => true, wait: 5.0), $ending);
            self::assertSame([], $room->sales());
        }
    }

    /** @dataProvider servers */
    public function testACutConnectionCommitsNothingAndHidesNoException(string $kind): void
    {
        [$room, $locks] = [Stockroom::empty($kind), new Locks('memory://')];
        $cut = function (\PDO $pdo) use ($room): void {
            Stockroom::sell($pdo);
            $isMysql = $room->driver === 'mysql';
            $id = Stockroom::query($pdo, $isMysql ? 'SELECT CONNECTION_ID()' : 'SELECT pg_backend_pid()');
            $room->pdo()->exec($isMysql ? "KILL $id" : "SELECT pg_terminate_backend($id, 5000)");
        };
        self::assertThrows(LockException::class, fn () => $locks->transaction($this->key, $room->pdo(), $cut));
        $work = fn (\PDO $pdo) => [$cut($pdo), throw new \DomainException()];
        self::assertThrows(\DomainException::class, fn () => $locks->transaction($this->key, $room->pdo(), $work));
        self::assertSame([], $room->sales());
    }

    /**
     * Workers sell under lists of keys in any order, until the stock is gone. DISTLOCK_SEED repeats a run's choices.
     *
     * @testWith ["mysql"]
     *           ["pgsql"]
     *           ["pgbouncer:repeatable read"]
     *           ["sqlite-wal"]
     */
    public function testStockStaysExactWhateverHappensToTheLock(string $kind): void
    {
        [$room, $server, $key] = [Stockroom::empty($kind), new RedisServer(), $this->key];
        [$url, $stock, $lease] = [$server->url() . '?grace=0', 60, 0.15];
        mt_srand($seed = (int) (getenv('DISTLOCK_SEED') ?: random_int(1, 1 << 30)));
        $peers = [];
        foreach (['pdo', 'doctrine', 'laravel'] as $library) {
            // The frameworks prepare statements on the server, which this pooler does not allow.
            $library = str_starts_with($kind, 'pgbouncer') ? 'pdo' : $library;
            $peers[] = $peer = self::peer();
            $ownSeed = mt_rand();
            $peer->begin(function (PeerContext $test) use ($room, $library, $url, $key, $stock, $lease, $ownSeed) {
                mt_srand($ownSeed);
                [$connection, $locks] = [$room->connect($library), new Locks($url, ttl: $lease)];
                $work = fn () => Stockroom::query($connection, 'SELECT COUNT(*) FROM sales') < $stock
                    ? Stockroom::sell($connection, fn () => usleep(mt_rand(0, 20_000)))
                    : null;
                $test->tell();
                $test->hear();
                for ($sold = 0;;) {
                    $keys = [[$key], [$key, "$key-b"], ["$key-b", $key]][mt_rand(0, 2)];
                    try {
                        if ($locks->transaction($keys, $connection, $work) === null) {
                            return $sold;
                        }
                        $sold++;
                    } catch (\DistLock\LostException | \DistLock\BackendException) {
                        usleep(5000);
                    }
                }
            });
        }
        array_map(fn ($peer) => $peer->hear(), $peers);
        array_map(fn ($peer) => $peer->tell(), $peers);
        $delete = fn () => $server->call('DEL', "lock:$key", "lock:$key-b");
        $pause = function () use ($peers, $server, $key, $lease): void {
            $token = (string) $server->get("lock:$key");
            foreach (array_filter($peers, fn ($peer) => str_ends_with($token, ":{$peer->process->pid}")) as $holder) {
                $holder->process->freeze();
                Clock::pass(1.3 * $lease);
                $holder->process->thaw();
            }
        };
        // Every kind of fault is certain to come, and they stop so that the last item is sold on any machine.
        $restart = $server->restart(...);
        $faults = [...array_fill(0, 40, $delete), ...array_fill(0, 3, $pause), $restart, $restart];
        shuffle($faults);
        foreach ($faults as $fault) {
            usleep(mt_rand(0, 20_000));
            $fault();
        }
        $sold = array_sum(array_map(fn ($peer) => $peer->result(), $peers));
        foreach ($peers as $peer) {
            // A restart can come between the first key of a list and the second.
            self::assertSame('', trim(preg_replace('/^Warning: .*could not release.*/m', '', $peer->output())));
        }
        self::assertSame([$stock, range(1, $stock)], [$sold, $room->sales()], "DISTLOCK_SEED=$seed");
    }
}
