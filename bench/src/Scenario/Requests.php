<?php

declare(strict_types=1);

namespace DistLock\Bench\Scenario;

use DistLock\Bench\{Deployment, Rounds, Statistics};
use DistLock\Harness\{CertificateAuthority, Clock, FastCgiRequest, FpmPool, TlsServer};

/** Whole php-fpm requests that each take one lock on Redis, with their autoloading and connecting. */
final class Requests implements Scenario
{
    private const CONTENDERS = [
        'no-lock',
        'symfony',
        'symfony-persistent',
        'laravel',
        'laravel-persistent',
        'distlock',
        'distlock-symfony',
        'distlock-laravel',
    ];

    private const WINDOW = 0.2;

    public function __construct(private readonly bool $tls = false)
    {
    }

    public function run(Deployment $deployment, Rounds $rounds): array
    {
        $authority = $this->tls ? new CertificateAuthority() : null;
        $server = $authority ? new TlsServer('rediss', $authority->issue()) : $deployment->servers[0];
        $pool = new FpmPool(1, ['distlock.path' => $deployment->dir, 'opcache.enable' => 1]);
        $settings = ['PORT' => "$server->port", 'CA' => $authority->file ?? ''];
        return $rounds->play(
            array_combine(self::CONTENDERS, self::CONTENDERS),
            5,
            fn (string $contender): array => self::repeat($pool, ['CONTENDER' => $contender] + $settings),
            Statistics::latencies(...),
        );
    }

    /**
     * @param array<string, string> $settings
     * @return list<float> milliseconds
     */
    private static function repeat(FpmPool $pool, array $settings): array
    {
        $request = function () use ($pool, $settings): void {
            $page = dirname(__DIR__, 2) . '/programs/one-lock.php';
            $output = (new FastCgiRequest($pool->port, $page, '', $settings))->output();
            $output === 'done' || throw new \RuntimeException("The page printed: $output");
        };
        // Fills the opcode cache, and opens a connection for those who keep one.
        $request();
        for ($times = [], $end = Clock::now() + self::WINDOW; Clock::now() < $end;) {
            $times[] = Clock::measure($request) * 1000;
        }
        return $times;
    }
}
