<?php

declare(strict_types=1);

namespace DistLock\Bench\Report;

use DistLock\Bench\Contender\{Clients, EtcdGateway};
use DistLock\Bench\Deployment;
use DistLock\Harness\Process;

/** What was measured, and on what. */
final class Versions
{
    /** The libraries do not know their own versions; their Debian packages do. */
    private const PACKAGES = [
        'Symfony Lock' => 'php-symfony-lock',
        'Symfony Semaphore' => 'php-symfony-semaphore',
        'Laravel' => 'php-illuminate-cache',
        'malkusch/lock' => 'php-malkusch-lock',
    ];

    /** @return array<string, string> */
    public static function ofClients(): array
    {
        return [
            'distlock' => phpversion('distlock'),
            'PHP' => PHP_VERSION,
            ...array_map(self::ofPackage(...), self::PACKAGES),
            'phpredis' => phpversion('redis'),
            'php-memcached' => phpversion('memcached'),
            'Machine' => self::ofMachine(),
        ];
    }

    /** @return array<string, string> */
    public static function ofServers(Deployment $deployment): array
    {
        $port = $deployment->ports[0] ?? 0;
        return match ($deployment->backend) {
            'local' => [],
            'redis', 'redlock' => ['Redis' => (string) Clients::redis($port)->info('server')['redis_version']],
            'memcached' => ['Memcached' => current(Clients::memcached($port)->getVersion())],
            'mysql' => ['MySQL' => Clients::mysql($port)->getAttribute(\PDO::ATTR_SERVER_VERSION)],
            'postgres' => ['PostgreSQL' => Clients::postgres($port)->getAttribute(\PDO::ATTR_SERVER_VERSION)],
            'etcd' => ['etcd' => (new EtcdGateway($port))->call('maintenance/status')['version']],
        };
    }

    private static function ofPackage(string $package): string
    {
        [$status, $version] = Process::run(['dpkg-query', '-Wf', '${source:Upstream-Version}', $package]);
        return $status === 0 ? $version : 'unknown';
    }

    private static function ofMachine(): string
    {
        preg_match('/^model name\s*: (.*)$/m', (string) @file_get_contents('/proc/cpuinfo'), $model);
        return sprintf(
            '%d × %s, %s %s, load %.1f at the start',
            Process::run(['getconf', '_NPROCESSORS_ONLN'])[1],
            $model[1] ?? php_uname('m'),
            php_uname('s'),
            php_uname('r'),
            sys_getloadavg()[0],
        );
    }
}
