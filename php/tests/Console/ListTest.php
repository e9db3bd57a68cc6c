<?php

declare(strict_types=1);

namespace DistLock\Tests\Console;

use DistLock\Harness\Clock;
use DistLock\Harness\RedisServer;
use DistLock\Tests\Support\Cli;
use DistLock\Tests\Support\TestCase;

final class ListTest extends TestCase
{
    public function testListShowsKeysAsTextUnderAPrefixTakenLiterally(): void
    {
        $redis = new RedisServer();
        $run = fn (string ...$words) => (new Cli(['list', ...$words], $redis->url()))->finish();
        $this->assertSame([[0, "no locks\n", ''], [0, "[]\n", '']], [$run(), $run('--json')]);
        $lock = fn (string $key) => new \RedisLock($key, $redis->url(), prefix: '');
        $locks = [$lock("a*:<info>\e[2J\xff"), $lock('ab:c')];
        [$line] = [__LINE__, $locks[0]->lock(), $locks[1]->lock()];
        Clock::until(fn () => count($redis->call('KEYS', '*note*')) === 2, 'the notes');

        $this->assertStringMatchesFormat(
            "KEY %s PLACE\na*:<info>\\033[2J\\377  %fs%w%fs  0  %s:" . getmypid() . '  %s  ' . __FILE__ . ":$line\n",
            $run('--prefix', 'a*')[1],
        );
        [$status, $output, $errors] = $run('--json', '-v', '--prefix=', '*:c');
        [$holder] = json_decode($output);
        $this->assertSame([0, 'ab:c', $locks[1]->token()], [$status, $holder->key, $holder->token]);
        $this->assertStringMatchesFormat('scanned about %d keys, found 1 locks%w', $errors);
        $this->assertSame(64, $run('[')[0]);
    }

    public function testListReadsATableAndRefusesWhatKeepsNoNames(): void
    {
        $url = self::backend('mysql')->url();
        $lock = new \MysqlLock($this->key, $url, 'listed');
        $lock->lock();
        $this->assertStringContainsString("\n$this->key  ", (new Cli(['list', '--table=listed'], $url))->finish()[1]);
        $this->assertSame(78, (new Cli(['list'], $url))->finish()[0]);
    }

    public function testNoCommandStillShowsTheCommands(): void
    {
        foreach ([[], ['commands']] as $words) {
            $this->assertMatchesRegularExpression('/^  list .*^  run /ms', (new Cli($words))->finish()[1]);
        }
    }

    public function testRunDoesNotWaitPastMaxWaiters(): void
    {
        $lock = $this->plainLock();
        $lock->lock();
        $run = fn (string $limit): array
            => (new Cli(['run', "--max-waiters=$limit", $this->key, '--', 'true'], self::redis()->url()))->finish();
        [$status, , $errors] = $run('0');
        $this->assertSame([75, 64], [$status, $run('many')[0]]);
        $this->assertStringContainsString('allows only 0', $errors);
    }
}
