<?php

declare(strict_types=1);

namespace DistLock\Tests\Console;

use DistLock\Harness\Clock;
use DistLock\Harness\Peer;
use DistLock\Harness\Php;
use DistLock\Harness\Process;
use DistLock\Harness\TempDir;
use DistLock\Tests\Support\Cli;
use DistLock\Tests\Support\TestCase;

use function DistLock\activity;

final class TopTest extends TestCase
{
    private string $path;

    protected function setUp(): void
    {
        parent::setUp();
        ini_set('distlock.path', $this->path = TempDir::create());
    }

    protected function tearDown(): void
    {
        ini_restore('distlock.path');
    }

    public function testWorstKeysComeFirstAndOnlyACycleIsMarked(): void
    {
        $held = array_map($this->hold(...), ['idle', 'app:wanted']);
        $peers = array_map($this->holdingPeer(...), ['app:a', 'b', 'c', 'tail', 'x']);
        foreach (['b', 'c', 'app:a', 'b', 'app:wanted'] as $index => $key) {
            $peers[$index]->begin(fn () => ($lock = new \CacheLock($key))->lock());
        }
        Clock::until(fn () => count(activity()) === 12, 'all waits');

        $keys = json_decode($this->distlock('top', '--json'), true);
        $this->assertEqualsCanonicalizing(['app:a', 'b', 'c'], array_column(array_slice($keys, 0, 3), 'key'));
        $this->assertSame(
            ['app:wanted' => false, 'idle' => false, 'tail' => false, 'x' => false],
            array_column(array_slice($keys, 3), 'cycle', 'key'),
        );
        $this->assertSame([getmypid(), __FILE__], [$keys[3]['holders'][0]['pid'], $keys[3]['holders'][0]['file']]);
        $this->assertSame([$peers[4]->process->pid], array_column($keys[3]['waiters'], 'pid'));
        $this->assertStringMatchesFormat(
            "%s  keys: 2  holding: 2  waiting: 2\n\n  STATE %s PLACE\n"
            . "CYCLE app:a  (1 waiting, file://$this->path)\n  holding %s\n  waiting %s\n"
            . "app:wanted  (1 waiting, %s)\n  holding %fs %w" . getmypid() . ' %s ' . __FILE__ . ":%d\n  waiting %s\n",
            preg_replace('/ +(?=\d+\.\ds)/', ' ', $this->distlock('top', '--prefix=app:')),
        );
        array_map(fn (Peer $peer) => $peer->process->kill(), $peers);
        unset($held);
    }

    public function testAReaderThatPromotesIsNoCycle(): void
    {
        $reader = new \CacheLock('k');
        $reader->lockShared();
        $peer = new Peer(['distlock.path' => $this->path]);
        $peer->begin(fn () => ($lock = new \CacheLock('k'))->lockShared() && $lock->promote());
        Clock::until(fn () => count(activity()) === 3, 'the promotion');
        $this->assertSame([false], array_column(json_decode($this->distlock('top', '--json'), true), 'cycle'));
        $peer->process->kill();
    }

    public function testKeysStayText(): void
    {
        $held = array_map($this->hold(...), ["<info>é\e[2J\n\u{9b}\u{202e}", "\x9b\xff"]);
        $output = $this->distlock('top');
        $this->assertStringContainsString("\n" . '<info>é\033[2J\n\302\233\342\200\256  (', $output);
        $this->assertStringContainsString("\n" . '\233\377  (', $output);
        $this->assertSame($held[0]->key(), json_decode($this->distlock('top', '--json'))[0]->key);
    }

    public function testOnATerminalItFollowsChanges(): void
    {
        $top = new Process(
            [...Php::command(), __DIR__ . '/../../bin/distlock', 'top', "--path=$this->path"],
            [['pty'], ['pty'], ['pty']],
            ['TERM' => 'xterm'],
        );
        stream_set_blocking($top->pipes[1], false);
        $seen = '';
        $shows = function (string $text) use ($top, &$seen): bool {
            return str_contains($seen .= fread($top->pipes[1], 8192), $text);
        };
        Clock::until(fn () => $shows('No lock is held'), 'the first frame');
        $lock = $this->hold($this->key);
        Clock::until(fn () => $shows($lock->key()), 'a later frame');
        $top->signal(SIGINT);
        $this->assertSame(128 + SIGINT, $top->wait());
    }

    public function testMetricsPrintsTheTotals(): void
    {
        $this->hold('k')->unlock();
        $output = $this->distlock('metrics', '--prefix=app:');
        $this->assertStringContainsString("\ndistlock_events_total{backend=\"file\",type=\"released\"} 1\n", $output);
        $this->assertSame(64, (new Cli(['metrics', "--path=$this->path/missing"]))->finish()[0]);
    }

    public function testStatusShowsAgePlaceAndWaiters(): void
    {
        $lock = $this->hold('k');
        $peer = new Peer(['distlock.path' => $this->path]);
        $peer->begin(fn () => (new \CacheLock('k'))->lock());
        Clock::until(fn () => count(activity()) === 2, 'the wait');
        $status = fn (string ...$words): string => Process::run([
            ...Php::command(['distlock.path' => $this->path]),
            ...[__DIR__ . '/../../bin/distlock', 'status', '--server=file://', $lock->key(), ...$words],
        ])[1];
        $this->assertStringMatchesFormat(
            "locked\npid: " . getmypid() . "\nheld: %f\nwaiters: 1\nplace: " . __FILE__ . ":%d\nrequest: %s\n",
            $status(),
        );
        $json = json_decode($status('--json'));
        $this->assertSame([1, __FILE__, activity()[0]->line], [$json->waiters, $json->file, $json->line]);
        $peer->process->kill();
    }

    private function hold(string $key): \CacheLock
    {
        $lock = new \CacheLock($key);
        $lock->lock();
        return $lock;
    }

    private function holdingPeer(string $key): Peer
    {
        $peer = new Peer(['distlock.path' => $this->path]);
        $peer->run(fn ($context) => ($context->lock = new \CacheLock($key))->lock());
        return $peer;
    }

    private function distlock(string ...$words): string
    {
        [$status, $output, $errors] = (new Cli([...$words, "--path=$this->path"]))->finish();
        $this->assertSame([0, ''], [$status, $errors]);
        return $output;
    }
}
