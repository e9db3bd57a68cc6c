<?php

declare(strict_types=1);

namespace DistLock\Tests\Session;

use DistLock\Lock;
use DistLock\LockException;
use DistLock\Session\LockingSessionHandler;
use DistLock\Harness\Clock;
use DistLock\Harness\FastCgiRequest;
use DistLock\Harness\FpmPool;
use DistLock\Harness\Port;
use DistLock\Harness\TempDir;
use DistLock\Tests\Support\TestCase;
use DistLock\Tests\Support\UnlockedSessions;
use Symfony\Component\HttpFoundation\Session\Storage\Handler\StrictSessionHandler;

final class LockingSessionHandlerTest extends TestCase
{
    private static ?FpmPool $pool = null;

    private string $directory;

    protected function setUp(): void
    {
        parent::setUp();
        $this->directory = TempDir::create();
        file_put_contents("$this->directory/$this->key", 'count|i:0;');
    }

    public static function setups(): iterable
    {
        yield 'Redis' => ['redis', []];
        yield 'files' => ['file', []];
        yield 'strict mode' => ['redis', ['strict' => true]];
        yield 'a handler that reads in validateId()' => ['redis', ['strict' => true, 'handler' => 'prefetching']];
        yield "PHP's own handler" => ['redis', ['strict' => true, 'handler' => 'native']];
        yield 'written after objects are destroyed' => ['redis', ['late' => true]];
    }

    /** @dataProvider setups */
    public function testFiftyParallelRequestsKeepFiftyIncrements(string $backend, array $setup): void
    {
        $file = "$this->directory/" . (($setup['handler'] ?? '') === 'native' ? 'sess_' : '') . $this->key;
        rename("$this->directory/$this->key", $file);
        $page = function () {
            session_start();
            usleep(2000);
            echo ++$_SESSION['count'];
        };
        $setup += ['url' => self::backend($backend)->url()];
        $requests = array_map(fn () => $this->request($page, ...$setup), range(1, 50));
        for ($counts = []; $requests !== [];) {
            // A worker is free again only once its request is closed.
            $counts[] = array_shift($requests)->output();
        }
        $this->assertEqualsCanonicalizing(range(1, 50), $counts);
        $this->assertStringEqualsFile($file, 'count|i:50;');
    }

    /**
     * @testWith [{}]
     *           [{"strict": true}]
     *           [{"strict": true, "handler": "prefetching"}]
     */
    public function testReadAndCloseDoesNotWaitForASlowRequest(array $setup): void
    {
        [$file, $go] = ["$this->directory/$this->key", "$this->directory/go"];
        $slow = $this->request(function () use ($go) {
            session_start();
            echo 'started';
            flush();
            Clock::until(fn () => file_exists($go), 'the readers');
            $_SESSION['count']++;
        }, ...$setup);
        $slow->await('started');
        $read = fn () => session_start(['read_and_close' => true]) && print json_encode($_SESSION);
        $this->assertSame('{"count":0}', $this->request($read, ...$setup)->output());

        // Half of a write must neither destroy the session nor make it look new.
        file_put_contents($file, 'count|i:');
        $this->request($read, ...$setup)->output();
        $this->assertStringEqualsFile($file, 'count|i:');
        file_put_contents($file, '');
        $reader = $this->request($read, ...$setup);
        $isWaiting = fn (object $entry) => $entry->state === 'waiting'
            && str_ends_with($entry->key, hash('sha256', $this->key));
        Clock::until(fn () => array_filter(\DistLock\activity(), $isWaiting), 'the reader to wait');
        touch($go);
        $slow->output();
        $this->assertSame('{"count":1}', $reader->output());
    }

    /**
     * @testWith [false]
     *           [true]
     */
    public function testTimeoutOrOutageFailsTheStartAndKeepsTheCookie(bool $strict): void
    {
        $page = function () {
            try {
                session_start();
            } catch (LockException $failure) {
                $_SESSION['count'] = 99;
                echo json_encode([$failure::class, session_status(), preg_grep('/cookie/i', headers_list())]);
            }
        };
        $failed = fn (string $class) => json_encode(["DistLock\\$class", PHP_SESSION_NONE, []]);
        $lock = $this->sessionLock($this->key);
        $lock->lock();
        $this->assertSame($failed('TimeoutException'), $this->request($page, strict: $strict, wait: 0.05)->output());
        $shed = $this->request($page, strict: $strict, maxWaiters: 0);
        $this->assertSame($failed('OverloadedException'), $shed->output());
        unset($shed);
        $down = 'redis://127.0.0.1:' . Port::reserve();
        $this->assertSame($failed('BackendException'), $this->request($page, $down, $strict)->output());
        $this->assertStringEqualsFile("$this->directory/$this->key", 'count|i:0;');
    }

    /**
     * @testWith ["session_write_close"]
     *           ["session_destroy"]
     *           ["session_regenerate_id"]
     *           ["time"]
     */
    public function testLostHoldChangesNothing(string $ending): void
    {
        [$url, $name] = [self::redis()->url(), $this->sessionLock($this->key)->key()];
        $request = $this->request(function () use ($url, $name, $ending) {
            session_start();
            $_SESSION['count']++;
            Lock::for($name, $url)->forceUnlock();
            $ending();
        });
        $this->assertStringContainsString('its lock was lost', $request->output());
        $this->assertStringEqualsFile("$this->directory/$this->key", 'count|i:0;');
    }

    /**
     * @testWith [false]
     *           [true]
     */
    public function testNewIdMovesTheLock(bool $strict): void
    {
        $url = self::redis()->url();
        $request = $this->request(function () use ($url) {
            $isLocked = fn (string $id) => Lock::for('session:' . hash('sha256', $id), $url)->isLocked();
            session_start();
            $old = session_id();
            session_create_id();
            $states = [$isLocked($old)];
            session_reset();
            $states[] = $isLocked($old);
            session_regenerate_id(true);
            array_push($states, $isLocked($old), $isLocked(session_id()));
            $_SESSION['count'] = 7;
            session_write_close();
            echo session_id(), ' ', json_encode([...$states, $isLocked(session_id())]);
        }, strict: $strict);
        [$id, $states] = explode(' ', $request->output(), 2);
        $this->assertSame('[true,true,false,true,false]', $states);
        $this->assertStringEqualsFile("$this->directory/$id", 'count|i:7;');
        $this->assertFileDoesNotExist("$this->directory/$this->key");
    }

    public function testStrictModeReplacesAnUnknownId(): void
    {
        unlink("$this->directory/$this->key");
        $id = $this->request(fn () => print(session_start() ? session_id() : ''), strict: true)->output();
        $this->assertMatchesRegularExpression('/^\w{22,}$/', $id);
        $this->assertFalse($this->sessionLock($this->key)->isLocked());
    }

    public function testFatalErrorFreesTheSession(): void
    {
        $fatal = fn () => session_start() && ini_set('memory_limit', '32M') && str_repeat(session_id(), 1 << 24);
        $this->assertStringContainsString('Allowed memory', $this->request($fatal)->output());
        $next = $this->request(fn () => print(session_start() ? $_SESSION['count'] : ''), wait: 10);
        $this->assertSame('0', $next->output());
    }

    public function testSlowRequestOutlastsItsLease(): void
    {
        $request = $this->request(function () {
            session_start();
            Clock::pass(Clock::scaled(1.2));
            $_SESSION['count']++;
        }, ttl: Clock::scaled(1.0));
        $this->assertSame('', $request->output());
        $this->assertStringEqualsFile("$this->directory/$this->key", 'count|i:1;');
    }

    private function sessionLock(string $id): Lock
    {
        return self::backend('redis')->lock('session:' . hash('sha256', $id));
    }

    /** Starts $page under FPM, with the handler installed and this test's session cookie. */
    private function request(
        \Closure $page,
        ?string $url = null,
        bool $strict = false,
        string $handler = 'plain',
        bool $late = false,
        mixed ...$options,
    ): FastCgiRequest {
        $url ??= self::redis()->url();
        [$bootstrap, $directory, $id] = [dirname(__DIR__) . '/bootstrap.php', $this->directory, $this->key];
        self::$pool ??= new FpmPool(10, ['session.gc_probability' => 0, 'include_path' => get_include_path()]);
        $run = function () use ($page, $url, $strict, $handler, $late, $options, $bootstrap, $directory, $id) {
            require $bootstrap;
            $_COOKIE[session_name()] = $id;
            ini_set('session.use_strict_mode', $strict);
            ini_set('session.save_path', $directory);
            $inner = match ($handler) {
                'plain' => new UnlockedSessions($directory),
                'prefetching' => new StrictSessionHandler(new UnlockedSessions($directory)),
                'native' => new \SessionHandler(),
            };
            session_set_save_handler(new LockingSessionHandler($inner, $url, ...$options), !$late);
            $page();
        };
        return self::$pool->begin($run);
    }
}
