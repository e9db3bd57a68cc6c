<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** The ways in which a request can end while it holds a lock. */
final class RequestEndings
{
    /** Each way, and what PHP prints when it happens. */
    public const OUTPUT = [
        'return' => '/^$/',
        'exit' => '/^$/',
        'exception' => '/Uncaught DomainException/',
        'memory_limit' => '/Allowed memory size/',
        'max_execution_time' => '/Maximum execution time/',
        'compile error' => '/Cannot redeclare/',
    ];

    /** Where the lock is kept when the end comes. */
    public const PLACES = ['global', 'cycle', 'synchronized', 'fiber'];

    /** FPM has no pcntl to name it. */
    private const SIGPROF = 27;

    /** Takes the lock "key", prints "held", and ends the request. */
    public static function play(Backend $backend, string $place, string $way): void
    {
        // The lease is too long to be what frees the lock.
        $lock = $backend->lock('key', ttl: 3600, renew: true);
        if ($place === 'synchronized') {
            $lock->synchronized(fn () => self::end($way), wait: 0);
            return;
        }
        if ($place === 'fiber') {
            $GLOBALS['fiber'] = new \Fiber(fn () => $lock->synchronized(fn () => \Fiber::suspend(), wait: 0));
            $GLOBALS['fiber']->start();
        } elseif ($place === 'cycle') {
            $cycle = (object) ['lock' => $lock];
            $cycle->self = $cycle;
            Expect::true($lock->tryLock());
        } else {
            $GLOBALS['lock'] = $lock;
            Expect::true($lock->tryLock() && $lock->lock());
        }
        self::end($way);
    }

    public static function expectOutput(string $way, string $output, string $what): void
    {
        Expect::matches('/^held/', $output, $what);
        Expect::matches(self::OUTPUT[$way], substr($output, strlen('held')), $what);
        Expect::lacks('Warning', $output, $what);
    }

    private static function end(string $way): void
    {
        echo 'held';
        match ($way) {
            'return' => null,
            'exit' => exit(7),
            'exception' => throw new \DomainException(),
            'memory_limit' => ini_set('memory_limit', '32M') . str_repeat($way, 1 << 24),
            'max_execution_time' => self::spin(),
            'compile error' => eval('function strlen() {}'),
        };
    }

    private static function spin(): never
    {
        set_time_limit(1);
        // The limit counts CPU time on Linux. Its signal, sent now, saves burning a second of it.
        if (!PHP_ZTS) {
            posix_kill(getmypid(), self::SIGPROF);
        }
        while (true) {
            continue;
        }
    }
}
