<?php

declare(strict_types=1);

namespace DistLock\Tests\Laravel;

use DistLock\BackendException;
use DistLock\Harness\CertificateAuthority;
use DistLock\Harness\RedisServer;
use DistLock\Harness\TlsServer;
use DistLock\Tests\Support\LaravelApp;
use DistLock\Tests\Support\TestCase;

/** A Redis connection's settings lead our locks to the key that Laravel's client uses. */
final class ConnectionSettingsTest extends TestCase
{
    private const PASSWORD = 'p@ss/w?o=r,d%41 #';

    private static ?RedisServer $guarded = null;

    public static function logins(): iterable
    {
        [$user, $password] = ['app', self::PASSWORD];
        yield 'context.auth' => ['phpredis', ['context' => ['auth' => [$user, $password]]]];
        $byName = ['pass' => $password, 'user' => $user];
        yield 'context.auth by name' => ['phpredis', ['context' => ['auth' => $byName]]];
        yield 'context.auth, a string' => ['phpredis', ['context' => ['auth' => 'default-secret']]];
        yield 'password, a pair' => ['phpredis', ['password' => [$user, $password]]];
        yield 'password, a pair by name' => ['phpredis', ['password' => $byName]];
        yield 'password, a list of one' => ['phpredis', ['password' => ['default-secret']]];
        yield 'options win' => ['phpredis', ['password' => 'old', 'options' => ['password' => 'default-secret']]];
        yield 'Predis' => ['predis', ['username' => $user, 'password' => $password]];
        yield 'Predis has no password option' => [
            'predis',
            ['options' => ['password' => 'unread', 'parameters' => ['password' => 'default-secret']]],
        ];
    }

    /** @dataProvider logins */
    public function testLogsIn(string $client, array $settings): void
    {
        if (self::$guarded === null) {
            self::$guarded = new RedisServer(password: 'default-secret');
            self::$guarded->call('ACL', 'SETUSER', 'app', 'on', '>' . self::PASSWORD, '~*', '&*', '+@all');
        }
        // Some versions of Laravel take a context with no "stream" for TLS options.
        $settings += ['scheme' => 'tcp', 'host' => '127.0.0.1', 'port' => self::$guarded->port];
        $cache = self::cache($client, $settings);
        $this->assertTrue($cache->lock($this->key, 60, 'me')->get());
        $this->assertSame('me', self::$guarded->get(LaravelApp::PREFIX . $this->key));
    }

    public static function connections(): iterable
    {
        $local = fn ($redis) => ['host' => '127.0.0.1', 'port' => $redis->port];
        yield 'options choose the database' => ['phpredis', fn ($redis) => $local($redis) + [
            'database' => 2, 'options' => ['database' => 3],
        ]];
        yield 'phpredis reads no parameters' => ['phpredis', fn ($redis) => $local($redis) + [
            'path' => '/unread', 'options' => ['parameters' => ['password' => 'unread', 'database' => 4]],
        ]];
        yield 'phpredis, all that cannot matter' => ['phpredis', fn ($redis) => $local($redis) + [
            'persistent' => false, 'persistent_id' => 'x', 'retry_interval' => 100, 'max_retries' => 3, 'name' => 'web',
            'backoff_algorithm' => 1, 'backoff_base' => 1, 'backoff_cap' => 9, 'scan' => 1, 'tcp_keepalive' => 1,
            'timeout' => 0, 'read_timeout' => 0, 'username' => null, 'password' => '', 'context' => [],
            'scheme' => 'tcp',
        ]];
        yield 'a URL alone' => ['phpredis', fn ($redis) => "{$redis->url()}/5?read_timeout=30"];
        yield 'Predis' => ['predis', fn ($redis) => $local($redis) + ['database' => 2, 'prefix' => 'own:']];
        yield 'Predis, a socket' => ['predis', fn ($redis) => ['scheme' => 'unix', 'path' => $redis->socket()]];
        yield 'Predis, defaults' => ['predis', fn ($redis) => [
            'port' => $redis->port, 'options' => ['database' => 2, 'parameters' => ['database' => 3]],
        ]];
        yield 'Predis, all that cannot matter' => ['predis', fn ($redis) => $local($redis) + [
            'alias' => 'a', 'weight' => 2, 'async_connect' => false, 'persistent' => false, 'tcp_nodelay' => true,
            'read_write_timeout' => -1, 'ssl' => ['cafile' => '/unread'], 'options' => ['exceptions' => true],
        ]];
    }

    /** @dataProvider connections */
    public function testReachesTheSameKey(string $client, \Closure $settings): void
    {
        $this->assertExclusion(self::cache($client, $settings(self::redis())));
    }

    public function testPredisCluster(): void
    {
        $nodes = array_map(fn ($node) => "tcp://{$node->address()}", self::backend('cluster')->stores[0]->nodes);
        $this->assertExclusion(LaravelApp::create(self::redis()->port, [
            'database.redis.client' => 'predis',
            'database.redis.clusters.many' => $nodes,
            'cache.stores.redis.lock_connection' => 'many',
        ])['cache']);
    }

    public function testTlsOptions(): void
    {
        $authority = new CertificateAuthority();
        $port = (new TlsServer('rediss', $authority->issue('cache.internal', 'DNS:cache.internal'), $authority))->port;
        [$cert, $key] = $authority->issue('client');
        $ssl = ['cafile' => $authority->file, 'local_cert' => $cert, 'local_pk' => $key];
        $server = ['host' => '127.0.0.1', 'port' => $port];
        $named = $ssl + ['peer_name' => 'cache.internal'];
        $unnamed = $ssl + ['verify_peer_name' => false];
        $this->assertExclusion(self::cache('phpredis', $server + ['context' => ['stream' => $unnamed]]));
        $this->assertExclusion(self::cache('phpredis', $server + ['context' => ['stream' => $named]]));
        $this->assertExclusion(self::cache('predis', $server + ['scheme' => 'tls', 'ssl' => $named]));
        $unverified = ['verify_peer' => false, 'allow_self_signed' => true, 'cafile' => null] + $unnamed;
        foreach (['tlsv1.2' => $unnamed, 'tlsv1.3' => $unnamed, 'ssl' => $unverified] as $scheme => $options) {
            $settings = ['host' => "$scheme://127.0.0.1", 'port' => $port, 'context' => ['stream' => $options]];
            $this->assertExclusion(self::cache('phpredis', $settings));
        }
        $anyTls = $named + ['crypto_type' => STREAM_CRYPTO_METHOD_TLS_CLIENT];
        $this->assertExclusion(self::cache('predis', $server + ['scheme' => 'rediss', 'ssl' => $anyTls]));

        $wrongName = self::cache('phpredis', $server + ['context' => ['stream' => $ssl + ['peer_name' => 'other']]]);
        $this->assertThrows(BackendException::class, $wrongName->lock($this->key)->get(...));
        $unknown = self::cache('phpredis', $server + ['context' => ['stream' => $named + ['verify_all' => true]]]);
        $failure = $this->assertThrows(\ValueError::class, fn () => $unknown->lock($this->key)->get());
        $this->assertStringContainsString('verify_all', $failure->getMessage());
    }

    public function testReadTimeoutApplies(): void
    {
        $redis = new RedisServer();
        $redis->freeze();
        foreach (['phpredis' => 'read_timeout', 'predis' => 'read_write_timeout'] as $client => $name) {
            $cache = self::cache($client, ['host' => '127.0.0.1', 'port' => $redis->port, $name => 0.1]);
            $failure = $this->assertThrows(BackendException::class, $cache->lock($this->key)->get(...));
            // Our default is 2 s.
            $this->assertMatchesRegularExpression('/after [01]\.\d+ s/', $failure->getMessage());
        }
    }

    public static function refusals(): iterable
    {
        $host = ['host' => '127.0.0.1', 'password' => 'hunter2'];
        yield ['"client"', 'phpredis-sentinel', $host + ['sentinel_service' => 'main']];
        yield ['"scheme"', 'predis', $host + ['scheme' => 'http']];
        yield ['"host"', 'phpredis', ['host' => '127.0.0.1,127.0.0.2'] + $host];
        yield ['"replication"', 'predis', ['tcp://127.0.0.1', 'options' => ['replication' => 'sentinel']]];
        yield ['"aggregate"', 'predis', ['tcp://127.0.0.1', 'options' => ['aggregate' => 'choose']]];
        yield ['"cluster"', 'predis', ['tcp://127.0.0.1', 'options' => ['cluster' => 'predis']]];
        yield ['"connections"', 'predis', $host + ['options' => ['connections' => ['tcp' => 'Own']]]];
    }

    /** @dataProvider refusals */
    public function testRefusesByName(string $name, string $client, array $settings): void
    {
        $failure = $this->assertThrows(\InvalidArgumentException::class, self::cache($client, $settings)->store(...));
        $this->assertStringContainsString($name, $failure->getMessage());
        $this->assertStringNotContainsString('hunter2', $failure->getMessage());
    }

    private static function cache(string $client, array|string $connection): mixed
    {
        $changes = ['database.redis.client' => $client, 'database.redis.default' => $connection];
        return LaravelApp::create(self::redis()->port, $changes)['cache'];
    }

    private function assertExclusion(mixed $cache): void
    {
        foreach ([['distlock', 'redis'], ['redis', 'distlock']] as [$holder, $other]) {
            $this->assertTrue(($lock = $cache->store($holder)->lock($this->key, 60))->get());
            $this->assertFalse($cache->store($other)->lock($this->key, 60)->get());
            $this->assertTrue($cache->store($other)->restoreLock($this->key, $lock->owner())->release());
        }
    }
}
