<?php

declare(strict_types=1);

namespace DistLock\Tests\Support;

use DistLock\Harness\Clock;
use DistLock\Harness\FpmPool;
use DistLock\Harness\PortableClosure;
use DistLock\Harness\TempDir;

/** Parallel requests to two FPM pools, which stand for two hosts, for one missing value. */
final class Stampede
{
    public const REQUESTS = 4;

    /** @var list<FpmPool> */
    private static array $hosts = [];

    private readonly string $log;

    public function __construct(public readonly string $key, private readonly bool $firstBuildFails = false)
    {
        touch($this->log = TempDir::create() . '/builds');
    }

    /**
     * @param \Closure(self): mixed $page
     * @return list<string> what each request returned, as JSON and sorted
     */
    public function run(\Closure $page): array
    {
        self::$hosts = self::$hosts ?: [new FpmPool(self::REQUESTS / 2), new FpmPool(self::REQUESTS / 2)];
        $bootstrap = dirname(__DIR__) . '/bootstrap.php';
        $packed = serialize([$this, new PortableClosure($page)]);
        $request = function () use ($bootstrap, $packed): void {
            require $bootstrap;
            [$stampede, $page] = unserialize($packed);
            try {
                echo json_encode($page($stampede));
            } catch (\DomainException) {
                echo 'failed';
            }
        };
        $requests = array_map(fn (int $number) => self::$hosts[$number % 2]->begin($request), range(1, self::REQUESTS));
        $outputs = array_map(fn ($request) => $request->output(), $requests);
        sort($outputs);
        return $outputs;
    }

    /** The first build lasts until every other request waits for it. */
    public function build(): string
    {
        file_put_contents($this->log, '.', FILE_APPEND);
        if ($this->builds() === 1) {
            $isWaiting = fn (object $entry) => $entry->state === 'waiting' && str_ends_with($entry->key, $this->key);
            $isAllIn = fn () => count(array_filter(\DistLock\activity(), $isWaiting)) === self::REQUESTS - 1;
            Clock::until(fn () => $this->builds() > 1 || $isAllIn(), 'the other requests');
            $this->firstBuildFails && throw new \DomainException();
        }
        return 'report';
    }

    /** Counts as a build, and lasts until this many have begun. */
    public function meet(int $builds): void
    {
        file_put_contents($this->log, '.', FILE_APPEND);
        Clock::until(fn () => $this->builds() >= $builds, 'the other requests');
    }

    public function builds(): int
    {
        return strlen(file_get_contents($this->log));
    }
}
