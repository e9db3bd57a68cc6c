<?php

declare(strict_types=1);

namespace DistLock\Tests\Console;

use DistLock\BackendException;
use DistLock\Harness\CertificateAuthority;
use DistLock\Harness\MemcachedServer;
use DistLock\Harness\Port;
use DistLock\Harness\PostgresServer;
use DistLock\Harness\RedisServer;
use DistLock\Harness\TlsServer;
use DistLock\Harness\TwemproxyServer;
use DistLock\LostException;
use DistLock\Tests\Support\Cli;
use DistLock\Tests\Support\TestCase;

final class InspectionTest extends TestCase
{
    public function testStatusNamesTheHolderAndUnlockBreaksItsLock(): void
    {
        $run = fn (string ...$words) => (new Cli([...$words, $this->key], self::redis()->url()))->finish();
        $lock = $this->plainLock(ttl: 600);
        $lock->lock();
        $status = json_decode($run('status', '--json')[1], true);
        $this->assertEqualsWithDelta(600, $status['remaining'], 60);
        $this->assertSame(
            ['key' => $this->key, 'locked' => true, 'host' => gethostname(), 'pid' => getmypid()],
            array_slice($status, 0, 4),
        );
        $this->assertStringMatchesFormat("locked\n%Atoken: {$lock->token()}\n", $run('status')[1]);
        $this->assertSame([0, "unlocked\n", ''], $run('unlock', '--force'));
        $this->assertThrows(LostException::class, $lock->unlock(...));
        $this->assertSame([0, "free\n", ''], $run('status'));
        $this->assertSame([0, "was free\n", ''], $run('unlock', '--force'));
    }

    public function testStatusShowsAResultOrAnInterruptedRun(): void
    {
        $run = fn (string ...$words) => (new Cli([...$words, $this->key], self::redis()->url()))->finish()[1];
        $lock = $this->plainLock();
        $this->assertThrows(LostException::class, fn () => $lock->once(function () use ($run): void {
            $this->assertStringEndsWith("result: running\n", $run('status'));
            $run('unlock', '--force');
        }, 600));
        $this->assertSame("free\nresult: interrupted\n", $run('status'));
        $lock->once(fn () => 1, 600);
        $this->assertSame("was free\n", $run('unlock', '--force'));
        $this->assertSame('fresh', json_decode($run('status', '--json'))->result);
    }

    public function testEveryCommandTakesThePrefix(): void
    {
        $run = fn (string ...$words) => (new Cli($words, self::redis()->url()))->finish();
        $lock = $this->plainLock(prefix: 'app:');
        $lock->lock();
        $this->assertSame("free\n", $run('status', $this->key)[1]);
        $this->assertStringStartsWith("locked\n", $run('--prefix', 'app:', 'status', $this->key)[1]);
        $this->assertSame(75, $run('run', '--prefix=app:', '-n', $this->key, '--', 'true')[0]);
        $this->assertSame("unlocked\n", $run('unlock', '--force', '--prefix=app:', $this->key)[1]);
        $this->assertThrows(LostException::class, $lock->unlock(...));
        $rights = ['~app:*', '~~distlock~epoch*', '&*', '+@all'];
        self::redis()->call('ACL', 'SETUSER', $this->key, 'on', '>secret', ...$rights);
        $url = "redis://$this->key:secret@" . self::redis()->address();
        $this->assertSame([69, 0], [$run('check', $url)[0], $run('check', '--prefix=app:', $url)[0]]);
    }

    public function testStatusPrintsAForeignTokenAsText(): void
    {
        self::redis()->call('SET', "lock:$this->key", "<info>\e[2J\n\xff");
        $run = fn (string ...$words) => (new Cli([...$words, $this->key], self::redis()->url()))->finish()[1];
        $this->assertSame("locked\ntoken: <info>\\033[2J\\n\\377\n", $run('status'));
        $this->assertSame("<info>\e[2J\n\u{fffd}", json_decode($run('status', '--json'))->token);
    }

    public function testFileLockCannotBeBroken(): void
    {
        $this->assertSame(78, (new Cli(['unlock', '--force', 'k'], self::backend('file')->url()))->finish()[0]);
    }

    public function testCheckWarnsOfRedisEviction(): void
    {
        $redis = new RedisServer(['maxmemory-policy volatile-lru'], 'hun/ter@2');
        foreach ([$redis->url(), " REDIS://:hun/ter@2@{$redis->address()}/1\r\n"] as $url) {
            $this->assertCheck([], $url);
        }
        $redis->call('CONFIG', 'SET', 'maxmemory', '100mb');
        $this->assertCheck(['maxmemory-policy is volatile-lru'], $redis->url());
        $redis->call('ACL', 'SETUSER', 'app', 'on', '>hunter', '~*', '&*', '+@all', '-info');
        $warnings = ['can give a held lock to a second caller', 'INFO was refused'];
        $this->assertCheck($warnings, "redis://app:hunter@{$redis->address()}");
        $redis->call('CONFIG', 'SET', 'maxmemory', '0');
        $redis->call('ACL', 'SETUSER', 'app', '+info', 'resetchannels');
        $this->assertCheck(['~distlock~clients'], "redis://app:hunter@{$redis->address()}");
    }

    public function testCheckWarnsOfQuorumNodesThatCanForgetOrAreDown(): void
    {
        [$one, $other] = [new RedisServer(), new RedisServer()];
        $forgetful = ["{$one->address()}: a restart"];
        $this->assertCheck($forgetful, "{$one->url()}?grace=0", $other->url(), self::redis()->url());
        $down = '127.0.0.1:' . Port::reserve();
        $this->assertCheck(["$down: could not"], "{$one->url()}, {$other->address()},$down");
        $this->assertCheck(['a quorum of 2'], $one->url(), $other->url());
    }

    public function testCheckFindsTheNodesOfASentinelGroupAndACluster(): void
    {
        $group = self::backend('sentinel')->stores[0];
        $replicas = count($group->nodes) - 1;
        $group->awaitReplicas($replicas);
        $this->assertCheck([], $group->url());
        $this->assertCheck(["replicas=$replicas and it has $replicas"], "{$group->master()->url()}?replicas=$replicas");
        $this->assertCheck([], $group->master()->url());
        $this->assertCheck(['remove grace=0', 'replicas=1'], "{$group->master()->url()}?grace=0");
        $this->assertCheck([], self::backend('cluster')->url());
    }

    public function testCheckSpeaksTls(): void
    {
        $authority = new CertificateAuthority();
        foreach (['rediss' => [], 'memcaches' => ['evicts']] as $scheme => $warnings) {
            $this->assertCheck($warnings, (new TlsServer($scheme, $authority->issue()))->url([
                'tls_ca' => $authority->file,
            ]));
        }
    }

    public function testCheckWarnsOfMemcachedEviction(): void
    {
        $this->assertCheck(['evicts'], self::backend('memcached')->url());
        $safe = new MemcachedServer(['-M']);
        $this->assertCheck([], $safe->url());
        $warnings = ['keepToken', 'a second caller', '"stats settings" was refused'];
        $this->assertCheck($warnings, (new TwemproxyServer([$safe]))->url());
    }

    public function testCheckReadsDatabaseSettings(): void
    {
        $this->assertCheck([], self::backend('postgres')->url());
        $this->assertCheck(['set fsync to on'], self::backend('postgres')->url(), '--table=locks');
        foreach (['on' => [], 'off' => ['set full_page_writes to on']] as $setting => $warnings) {
            $server = new PostgresServer(['fsync' => 'on', 'full_page_writes' => $setting]);
            $this->assertCheck($warnings, $server->url(), '--table=locks');
        }
        $database = self::backend('mysql')->stores[0];
        $database->pdo()->exec('SET GLOBAL innodb_flush_log_at_trx_commit = 1');
        $this->assertCheck([], $database->url(), '--table=locks');
        $database->pdo()->exec('SET GLOBAL innodb_flush_log_at_trx_commit = 2');
        $this->assertCheck(['innodb_flush_log_at_trx_commit'], $database->url(), '--table=locks');
    }

    public function testCheckWarnsOfATemporaryDirectory(): void
    {
        $url = self::backend('file')->url();
        $this->assertCheck(str_starts_with($url, 'file:///tmp/') ? ['clean-up'] : [], $url);
    }

    public function testCheckFailsWhereNoLockCanBeTaken(): void
    {
        $url = 'redis://127.0.0.1:' . Port::reserve();
        $this->assertSame(69, (new Cli(['check'], $url))->finish()[0]);
        $this->expectException(BackendException::class);
        \DistLock\check([$url]);
    }

    /** @param list<string> $warnings a part of each */
    private function assertCheck(array $warnings, string ...$arguments): void
    {
        [$status, $output, $errors] = (new Cli(['check', ...$arguments]))->finish();
        $lines = array_map(fn (string $part) => "warning: %S$part%S", $warnings) ?: ['ok: found no unsafe setting'];
        $this->assertStringMatchesFormat("ok: took %s\n" . implode("\n", $lines) . "\n", $output . $errors);
        $this->assertSame($warnings === [] ? 0 : 1, $status);
    }
}
