<?php

declare(strict_types=1);

namespace DistLock\Tests\Console;

use DistLock\Harness\Clock;
use DistLock\Harness\Php;
use DistLock\Harness\Port;
use DistLock\Harness\Process;
use DistLock\Harness\RedisServer;
use DistLock\Harness\TempDir;
use DistLock\Tests\Support\Cli;
use DistLock\Tests\Support\TestCase;

final class RunTest extends TestCase
{
    /** A command with a child that would outlast any test. */
    private const LASTING = 'sleep 90 & echo started; wait';

    public static function all(): iterable
    {
        return self::backendsWith('');
    }

    /** @dataProvider all */
    public function testHoldsTheLockWhileTheCommandRuns(string $backend): void
    {
        $run = new Cli(
            [
                ...['run', ...array_map(fn ($table) => "--table=$table", array_values(self::optionsOf($backend)))],
                ...[$this->key, '--', 'sh', '-c', 'echo "$DISTLOCK_KEY ${DISTLOCK_FENCE-none}"; read code; exit $code'],
            ],
            implode(', ', self::backend($backend)->urls),
            ['DISTLOCK_FENCE' => 'outer'],
        );
        $fence = self::backend($backend)->has('fence') ? '\d+' : 'none';
        $this->assertMatchesRegularExpression("/^$this->key $fence$/", $run->line());
        $this->assertTrue($this->plainLock($backend)->isLocked());
        fwrite($run->process->pipes[0], "42\n");
        $this->assertSame([42, '', ''], $run->finish());
        $this->assertFalse($this->plainLock($backend)->isLocked());
    }

    public function testLeavesArgumentsEnvironmentAndSignalsAsTheyWere(): void
    {
        $arguments = ['--help', '-V', '-q', '', 'a  b', '$(x)', '--', '<info>'];
        $run = new Cli(['run', $this->key, '--', 'printf', '%s|', ...$arguments], self::redis()->url());
        $this->assertSame([0, implode('|', $arguments) . '|', ''], $run->finish());
        $verbosity = getenv('SHELL_VERBOSITY');
        $run = $this->start('echo "$SHELL_VERBOSITY"; yes | head -n 1; kill -USR1 $$', ['-v']);
        $this->assertSame([128 + SIGUSR1, "$verbosity\ny\n", ''], $run->finish());
    }

    public function testMissingCommandFreesTheLock(): void
    {
        $this->assertSame(127, (new Cli(['run', $this->key, '--', 'no-such'], self::redis()->url()))->finish()[0]);
        $this->assertFalse($this->plainLock()->isLocked());
    }

    public function testRunsAProgramWhosePathHasAnEqualsSign(): void
    {
        symlink('/bin/sh', $program = TempDir::create() . '/stage=live');
        $run = new Cli(['run', $this->key, '--', $program, '-c', 'echo ran; exit 3'], self::redis()->url());
        $this->assertSame([3, "ran\n", ''], $run->finish());
    }

    public function testEmptyTtlSettingDoesNotMakeTheSupervisorSpin(): void
    {
        $naps = 'grep ^voluntary_ctxt_switches /proc/$PPID/status | cut -f 2';
        [$status, $output] = Process::run([
            ...Php::command(['distlock.ttl' => '']),
            ...[dirname(__DIR__, 2) . '/bin/distlock', 'run', '-s', self::redis()->url(), $this->key],
            ...['--', 'sh', '-c', "before=$($naps); sleep 0.5; echo $(($($naps) - before))"],
        ]);
        $this->assertSame(0, $status);
        $this->assertMatchesRegularExpression('/^\d\d?$/', $output);
    }

    public function testWaitsUnlessToldNotTo(): void
    {
        $lock = $this->plainLock();
        $lock->lock();
        [$patient, $interrupted] = [$this->start('echo ran'), $this->start('echo ran')];
        foreach ([['--wait', '0'], ['-n'], ['--wait=50ms']] as $options) {
            [$status, $output, $errors] = $this->start('echo ran', $options)->finish();
            $this->assertSame([75, ''], [$status, $output]);
            $this->assertStringContainsString('process ' . getmypid(), $errors);
        }
        $this->assertSame([75, '', ''], $this->start('echo ran', ['-n', '-q'])->finish());
        $interrupted->process->signal(SIGTERM);
        $this->assertSame([128 + SIGTERM, '', ''], $interrupted->finish());
        $lock->unlock();
        $this->assertSame([0, "ran\n", ''], $patient->finish());
    }

    public function testRenewsAndPassesOnSignals(): void
    {
        $script = 'trap "echo hup" HUP; trap "echo term; read x; exit 3" TERM; echo started; while :; do read x; done';
        $run = $this->start($script, ['--ttl', (string) Clock::scaled(1.5)]);
        $run->line();
        Clock::pass(Clock::scaled(1.6));
        $run->process->signal(SIGHUP);
        $this->assertSame('hup', $run->line());
        $run->process->signal(SIGTERM);
        $this->assertSame('term', $run->line());
        $this->assertTrue($this->plainLock()->isLocked());
        fwrite($run->process->pipes[0], "\n");
        $this->assertSame([3, '', ''], $run->finish());
        $this->assertFalse($this->plainLock()->isLocked());
    }

    public function testBackgroundChildKeepsNoLockWithClose(): void
    {
        $run = $this->start('exec 9<&0; read x <&9 & echo $!', ['--close'], self::backend('file')->url());
        $child = (int) $run->line();
        $this->assertSame(0, $run->process->wait());
        $this->assertTrue(posix_kill($child, 0));
        $this->assertFalse($this->plainLock('file')->isLocked());
        $this->assertEmpty(preg_grep('/\.lock|' . basename(self::backend('file')->url()) . '/', array_map(
            readlink(...),
            glob("/proc/$child/fd/*"),
        )));
        fwrite($run->process->pipes[0], "\n");
    }

    public function testLossEndsTheCommandAndItsChildren(): void
    {
        $stubborn = '(trap "" TERM; echo started; sleep 90) & trap "echo term; exit" TERM; echo started; wait';
        $run = $this->start($stubborn, ['--kill-after', (string) Clock::scaled(1)]);
        $this->assertSame(['started', 'started'], [$run->line(), $run->line()]);
        $this->plainLock()->forceUnlock();
        [$status, $output, $errors] = $run->finish();
        $this->assertSame([76, "term\n"], [$status, $output]);
        $this->assertStringContainsString('lost', $errors);
    }

    public function testOutageEndsTheCommand(): void
    {
        $redis = new RedisServer();
        $run = $this->start(self::LASTING, ['--ttl', (string) Clock::scaled(1.5)], $redis->url());
        $this->assertSame('started', $run->line());
        $redis->kill();
        $this->assertSame(76, $run->finish()[0]);
    }

    public function testCommandDoesNotSurviveAKill(): void
    {
        $run = $this->start(self::LASTING, ['--ttl', '600']);
        $this->assertSame('started', $run->line());
        $run->process->kill();
        $this->assertSame([128 + SIGKILL, '', ''], $run->finish());
    }

    public function testCommandDoesNotOutlastTheLeaseOfAFrozenSupervisor(): void
    {
        $run = $this->start('echo $$; exec sleep 90', ['--ttl', (string) Clock::scaled(1.5)]);
        $pid = (int) $run->line();
        $run->process->freeze();
        Clock::until(fn () => str_contains(file_get_contents("/proc/$pid/stat"), ') Z '), 'the end of the command');
        $run->process->thaw();
        $this->assertSame(76, $run->finish()[0]);
    }

    public function testReportsALossAfterADeployHasRemovedItsFiles(): void
    {
        $release = TempDir::create();
        Process::run(['cp', '-r', dirname(__DIR__, 2) . '/.', $release]);
        $run = new Process(
            [...Php::command(), "$release/bin/distlock", 'run', $this->key, '--', 'sh', '-c', self::LASTING],
            [1 => ['socket'], 2 => ['redirect', 1]],
            ['DISTLOCK_SERVER' => self::redis()->url()],
        );
        $this->assertSame("started\n", fgets($run->pipes[1]));
        TempDir::remove($release);
        $this->plainLock()->forceUnlock();
        $this->assertStringEndsWith("ended the command\n", stream_get_contents($run->pipes[1]));
        $this->assertSame(76, $run->wait());
    }

    public static function mistakes(): iterable
    {
        yield 'no server' => [['run', 'k', '--', 'true'], 'DISTLOCK_SERVER'];
        yield 'no --' => [['run', '-s', 'URL', 'k', 'ls', '-v'], 'put --'];
        yield 'no command' => [['run', '-s', 'URL', 'k', '--'], 'Not enough arguments'];
        yield 'bad time' => [['run', '-s', 'URL', '--wait', 'soon', 'k', '--', 'true'], '--wait must be a time'];
        yield 'bad lease' => [['run', '-s', 'URL', '--ttl', '0', 'k', '--', 'true'], 'the ttl must be'];
        yield 'no time to hold' => [['run', '-s', 'URL', '--max-hold', '0', 'k', '--', 'true'], '--max-hold must be'];
        yield 'bad permits' => [['run', '-s', 'URL', '--permits', '2.5', 'k', '--', 'true'], 'a whole number'];
        yield 'no permits' => [['run', '-s', 'URL', '--permits', '0', 'k', '--', 'true'], 'the permits'];
        yield 'shared permits' => [['run', '-s', 'URL', '--shared', '--permits=2', 'k', '--', 'true'], 'together'];
        yield 'empty key' => [['run', '-s', 'URL', '', '--', 'true'], 'the key'];
        yield 'bad URL option' => [['run', '-s', 'URL?colour=red', 'k', '--', 'true'], 'colour'];
        yield 'table on Redis' => [['status', '-s', 'URL', '--table', 't', 'k'], 'table'];
        yield 'URL as the time' => [['run', '--wait', 'URL', 'k', '--', 'true'], '--wait must be a time'];
        yield 'URL as the subcommand' => [['URL'], 'no commands defined'];
        yield 'URL as an option' => [['status', '--URL'], 'does not exist'];
        foreach (['password', 'auth', 'auth[pass]', 'ssl[passphrase]'] as $option) {
            yield "URL with $option as the time" => [
                ['run', '--wait', "redis://cache?$option=hunter2", 'k', '--', 'true'],
                "$option=***",
            ];
        }
        yield 'no --force' => [['unlock', '-s', 'URL', 'k'], '--force'];
    }

    /** @dataProvider mistakes */
    public function testExplainsAMistakeWithoutThePassword(array $arguments, string $message): void
    {
        $url = 'redis://:hunter2@' . self::redis()->address();
        [$status, $output, $errors] = (new Cli(str_replace('URL', $url, $arguments)))->finish();
        $this->assertSame([64, ''], [$status, $output]);
        $this->assertStringContainsString($message, $errors);
        $this->assertStringNotContainsString('hunter2', $errors);
    }

    public function testUnavailableServerRunsNothing(): void
    {
        $address = '127.0.0.1:' . Port::reserve();
        [$status, $output, $errors] = $this->start('echo ran', ['-vvv'], "redis://:hunter2@$address")->finish();
        $this->assertSame([69, ''], [$status, $output]);
        $this->assertStringContainsString($address, $errors);
        $this->assertStringNotContainsString('hunter2', $errors);
    }

    private function start(string $script, array $options = [], ?string $server = null): Cli
    {
        return new Cli(['run', ...$options, $this->key, '--', 'sh', '-c', $script], $server ?? self::redis()->url());
    }
}
