<?php

declare(strict_types=1);

namespace DistLock\Tests\Console;

use DistLock\Harness\Clock;
use DistLock\Harness\MemcachedServer;
use DistLock\Harness\Php;
use DistLock\Harness\Process;
use DistLock\Harness\RedisServer;
use DistLock\Harness\TempDir;
use DistLock\Lock;
use DistLock\Tests\Support\TestCase;

/** The command line beside a program, when neither has set anything. */
final class DefaultsTest extends TestCase
{
    private const PROGRAM = __DIR__ . '/../../bin/distlock';

    public function testAgreesWithAProgramAndSparesItsData(): void
    {
        [$redis, $memcached] = [new RedisServer(), new MemcachedServer()];
        $redis->call('SET', 'stock', '7');
        $cache = stream_socket_client("tcp://{$memcached->address()}");
        fwrite($cache, "set stock 0 0 1\r\n7\r\n");
        $this->assertSame("STORED\r\n", fgets($cache));
        foreach ([$redis->url(), $memcached->url()] as $url) {
            $run = fn (string ...$words) => self::distlock($url, $words);
            $this->assertSame([0, "free\n"], $run('status', 'stock'));
            $this->assertSame([0, "was free\n"], $run('unlock', '--force', 'stock'));
            $this->assertSame(64, $run('unlock', '--force', '--prefix=', 'stock')[0]);
            $this->assertSame(64, $run('unlock', '--force', '--prefix=st', 'ock')[0]);
            $this->assertSame([0, "ran\n"], $run('run', '-n', 'stock', '--', 'echo', 'ran'));
            $lock = Lock::for('stock', $url);
            $lock->lock();
            $this->assertStringStartsWith("locked\n", $run('status', 'stock')[1]);
            $this->assertSame(75, $run('run', '-n', 'stock', '--', 'true')[0]);
            foreach ([['status'], ['unlock', '--force']] as $words) {
                [$status, $output] = $run(...$words, ...['lock:stock']);
                $this->assertSame(64, $status);
                $this->assertStringContainsString('without its prefix', $output);
            }
            $this->assertSame([0, "unlocked\n"], $run('unlock', '--force', 'stock'));
            $this->assertFalse($lock->isHeld());
        }
        fwrite($cache, "get stock\r\n");
        $this->assertSame(["VALUE stock 0 1\r\n", "7\r\n"], [fgets($cache), fgets($cache)]);
        $this->assertSame('7', $redis->call('GET', 'stock'));
    }

    public function testBreaksAnotherClientsLockByItsToken(): void
    {
        self::redis()->call('SET', $this->key, 'owner', 'EX', '600');
        $words = ['unlock', '--prefix=', '--if-token=owner', $this->key];
        $this->assertSame([0, "unlocked\n"], self::distlock(self::redis()->url(), $words));
        $this->assertSame(0, self::redis()->call('EXISTS', $this->key));
    }

    public function testAnEmptyPrefixNamesTheLocksOfRelease01(): void
    {
        $redis = new RedisServer();
        $old = Lock::for('old', $redis->url(), prefix: '');
        $new = Lock::for('new', $redis->url());
        $old->lock();
        $new->lock();
        $keys = fn (array $words, array $ini = []) => array_column(
            json_decode(self::distlock($redis->url(), ['list', '--json', ...$words], $ini)[1]),
            'key',
        );
        $this->assertSame([['new'], ['new']], [$keys([]), $keys(['n*'])]);
        foreach ([[['--prefix', ''], []], [['--prefix='], []], [[], ['distlock.prefix' => '""']]] as [$words, $ini]) {
            $this->assertEqualsCanonicalizing(['old', 'lock:new'], $keys($words, $ini));
            [$status] = self::distlock($redis->url(), ['run', '-n', ...$words, 'old', '--', 'true'], $ini);
            $this->assertSame(75, $status);
        }
    }

    public function testShowsTheNameOfACommandButNotItsArguments(): void
    {
        $redis = new RedisServer();
        $ini = ['distlock.path' => TempDir::create()];
        $job = new Process(
            [...Php::command($ini), self::PROGRAM, 'run', 'job', '--', 'grep', '-q', 'SECRET'],
            [['pipe', 'r']],
            ['DISTLOCK_SERVER' => $redis->url()],
        );
        Clock::until(fn () => $redis->call('KEYS', '*note*'), 'the note');
        foreach ([['top'], ['list'], ['status', 'job']] as $words) {
            $output = self::distlock($redis->url(), $words, $words === ['top'] ? $ini : [])[1];
            $this->assertMatchesRegularExpression('/ grep$/m', $output);
            $this->assertStringNotContainsString('SECRET', $output);
        }
        fwrite($job->pipes[0], "SECRET\n");
        $this->assertSame(0, $job->wait());
    }

    public function testShowsNoIdOfALaravelSession(): void
    {
        $lock = Lock::for("$this->key:session:" . str_repeat('a', 36) . 'WXYZ', self::redis()->url());
        $lock->lock();
        foreach ([['top'], ['top', '--json'], ['list'], ['list', '--json']] as $words) {
            $output = self::distlock(self::redis()->url(), $words)[1];
            $this->assertStringContainsString("$this->key:session:...WXYZ", $output);
        }
    }

    public function testPrintsNoRawByteOfAKey(): void
    {
        $lock = Lock::for("$this->key\x9b", self::redis()->url());
        $lock->lock();
        foreach ([['status'], ['status', '--json'], ['unlock', '--if-token=a'], ['status', "--\x9b"]] as $words) {
            $output = self::distlock(self::redis()->url(), [...$words, $lock->key()])[1];
            $this->assertMatchesRegularExpression('/\A[ -~\n]+\z/', $output);
        }
    }

    public function testHasAVersionWithOrWithoutTheExtension(): void
    {
        $version = phpversion('distlock');
        $this->assertSame([0, "distlock $version (extension $version)\n"], self::distlock('', ['--version']));
        $bare = Process::run([getenv('DISTLOCK_PHP_WRAPPER') ?: PHP_BINARY, self::PROGRAM, '--version']);
        $this->assertSame([0, "distlock $version (extension not loaded)\n"], $bare);
    }

    private static function distlock(string $url, array $words, array $ini = []): array
    {
        return Process::run([...Php::command($ini), self::PROGRAM, ...$words], ['DISTLOCK_SERVER' => $url]);
    }
}
