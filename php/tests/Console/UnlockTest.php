<?php

declare(strict_types=1);

namespace DistLock\Tests\Console;

use DistLock\LostException;
use DistLock\Tests\Support\Cli;
use DistLock\Tests\Support\TestCase;

final class UnlockTest extends TestCase
{
    public static function leased(): iterable
    {
        return self::backendsWith('lease');
    }

    /** @dataProvider leased */
    public function testBreaksOnlyTheHoldWithThatToken(string $backend): void
    {
        $lock = $this->plainLock($backend);
        $earlier = $lock->synchronized(fn () => $lock->token());
        $lock->lock();
        [$status, $output, $errors] = $this->unlock($backend, '--force', '--if-token', $earlier);
        $this->assertSame([75, ''], [$status, $output]);
        $this->assertStringContainsString('nothing was broken', $errors);
        $this->assertTrue($lock->isHeld());
        $this->assertSame([0, "unlocked\n", ''], $this->unlock($backend, '--if-token', $lock->token()));
        $this->assertFalse($lock->isLocked());
        $this->assertThrows(LostException::class, $lock->unlock(...));
    }

    /** @dataProvider leased */
    public function testOnlyForceEndsAMinimumHold(string $backend): void
    {
        $lock = $this->plainLock($backend, minHold: 600);
        $lock->lock();
        [$status, $output, $errors] = $this->unlock($backend, '--if-token', $lock->token());
        $this->assertSame([75, '', false], [$status, $output, $lock->isHeld()]);
        $this->assertStringContainsString('--force frees it', $errors);
        $this->assertSame([0, "unlocked\n", ''], $this->unlock($backend, '--force'));
        $this->assertFalse($lock->isLocked());
    }

    public function testBreaksOneReaderOrOnePermit(): void
    {
        foreach (['lockShared' => 1, 'lock' => 3] as $method => $permits) {
            [$broken, $spared] = [$this->plainLock(permits: $permits), $this->plainLock(permits: $permits)];
            $broken->$method();
            $spared->$method();
            $outcome = $this->unlock('redis', "--permits=$permits", '--if-token', $broken->token());
            $this->assertSame([0, "unlocked\n", ''], $outcome);
            $this->assertSame([false, true], [$broken->isHeld(), $spared->unlock()]);
        }
    }

    /** A script passes an empty token when its look-up has failed. */
    public function testEmptyTokenBreaksNothing(): void
    {
        $lock = $this->plainLock();
        $lock->lock();
        $this->assertSame(64, $this->unlock('redis', '--force', '--if-token', '')[0]);
        $this->assertSame(64, $this->unlock('redis', '--force', '--if-token=')[0]);
        $this->assertTrue($lock->unlock());
    }

    public function testFreeLockIsNoFailureButOneWithoutALeaseIs(): void
    {
        $this->assertSame([0, "was free\n", ''], $this->unlock('redis', '--if-token', 'gone'));
        $this->assertSame(78, $this->unlock('file', '--if-token', 'any')[0]);
    }

    /**
     * @testWith ["redis"]
     *           ["postgres-table"]
     */
    public function testAPatternShowsItsLocksAndBreaksThemOnlyWithForce(string $backend): void
    {
        $server = self::backend($backend);
        $locks = [$server->lock("$this->key:a"), $server->lock("$this->key:b", minHold: 600)];
        $locks[] = $this->plainLock($backend);
        if ($backend === 'redis') {
            [$locks[], $locks[]] = [$server->lock("$this->key:c", permits: 2), $server->lock("$this->key:d")];
        }
        array_map(fn ($lock) => $lock->key() === "$this->key:d" ? $lock->lockShared() : $lock->lock(), $locks);
        $table = array_map(fn ($table) => "--table=$table", array_values(self::optionsOf($backend)));
        $run = fn (string ...$words) => (new Cli(['unlock', ...$table, ...$words], $server->url()))->finish();
        $held = fn () => array_keys(array_filter($locks, fn ($lock) => $lock->isLocked()));

        [$status, $output] = $run('--pattern', "$this->key:*");
        $this->assertSame([0, count($locks) - 1], [$status, substr_count($output, "$this->key:")]);
        $this->assertSame(64, $run('--force', '--pattern', '*', $this->key)[0]);
        $this->assertSame(64, $run('--force')[0]);
        $this->assertStringContainsString('--pattern', $run('--force', "$this->key:*")[2]);
        $this->assertSame(array_keys($locks), $held());

        $count = count($locks) - 1;
        $this->assertStringEndsWith("unlocked $count of $count\n", $run('-f', '--pattern', "$this->key:*")[1]);
        $this->assertSame([2], $held());
        array_map(fn ($lock) => $lock->isHeld(), $locks);
    }

    private function unlock(string $backend, string ...$options): array
    {
        $table = array_map(fn ($table) => "--table=$table", array_values(self::optionsOf($backend)));
        $server = implode(',', self::backend($backend)->urls);
        return (new Cli(['unlock', $this->key, ...$table, ...$options], $server))->finish();
    }
}
