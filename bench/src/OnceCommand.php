<?php

declare(strict_types=1);

namespace DistLock\Bench;

use Closure;
use DistLock\Bench\Contender\{Caches, Clients};
use DistLock\Bench\Report\Markdown;
use DistLock\Harness\Clock;
use Symfony\Component\Console\Input\{InputInterface, InputOption};
use Symfony\Component\Console\Output\OutputInterface;

/** Times many callers who want one missing value at the same moment, and one caller who reads a stored value. */
final class OnceCommand extends Command
{
    private const CALLERS = 64;
    private const WORK_SECONDS = 0.05;
    private const READS = 20_000;

    protected function configure(): void
    {
        $this->setName('once')->addOption('count', null, InputOption::VALUE_REQUIRED, 'The number of rounds', '5');
    }

    protected function execute(InputInterface $input, OutputInterface $output): int
    {
        self::checkSetUp($input->getOption('json'));
        [$port] = Deployment::start('redis')->ports;
        $rounds = [];
        for ($round = 0; $round < max(1, (int) $input->getOption('count')); $round++) {
            foreach (Caches::on($port) as $name => $connect) {
                $key = "$name:$round";
                $rounds[$name][] = self::stampede($port, $connect, $key)
                    + ['reads' => (new Child(fn (): float => self::readsPerSecond($connect(), $key)))->join()];
            }
        }
        $median = fn (string $name, string $figure) => Statistics::median(array_column($rounds[$name], $figure));
        $rows = array_map(fn (string $name): array => [
            'contender' => $name,
            'most runs' => max(array_column($rounds[$name], 'runs')),
            'last caller ms' => $median($name, 'last') * 1000,
            'times the work' => $median($name, 'last') / self::WORK_SECONDS,
            'stored reads/s' => $median($name, 'reads'),
            'of a plain GET' => $median($name, 'reads') / $median(Caches::PLAIN, 'reads'),
        ], array_keys($rounds));
        $output->write(Markdown::table($rows), options: OutputInterface::OUTPUT_RAW);
        self::writeJson($input, $rows);
        return self::SUCCESS;
    }

    /** @return array{runs: int, last: float} how often the work ran, and when the last caller had the value */
    private static function stampede(int $port, Closure $connect, string $key): array
    {
        $caller = function () use ($port, $connect, $key): array {
            [$get, $redis, $runs] = [$connect(), Clients::redis($port), 0];
            $get("warm:$key:" . getmypid(), self::value(...));
            $redis->incr("ready:$key");
            $start = (float) $redis->blPop("start:$key", 0)[1];
            Clock::pass($start - Clock::now());
            $get($key, function () use (&$runs): array {
                $runs++;
                Clock::pass(self::WORK_SECONDS);
                return self::value();
            });
            $took = Clock::now() - $start;
            // An exit would take the processor from those that still wait.
            $redis->incr("done:$key") === self::CALLERS && $redis->rPush("end:$key", ...range(1, self::CALLERS));
            $redis->blPop("end:$key", 0);
            return [$runs, $took];
        };
        $children = array_map(fn (): Child => new Child($caller), range(1, self::CALLERS));
        $redis = Clients::redis($port);
        Clock::until(fn (): bool => (int) $redis->get("ready:$key") === self::CALLERS, 'the callers to connect');
        $redis->rPush("start:$key", ...array_fill(0, self::CALLERS, Clock::now() + 0.1));
        $outcomes = array_map(fn (Child $child): array => $child->join(), $children);
        return ['runs' => array_sum(array_column($outcomes, 0)), 'last' => max(array_column($outcomes, 1))];
    }

    private static function readsPerSecond(Closure $get, string $key): float
    {
        $missing = fn () => throw new \RuntimeException("$key is not stored");
        $get($key, $missing) === self::value() || throw new \RuntimeException("$key has another value");
        return self::READS / Clock::measure(function () use ($get, $key, $missing): void {
            for ($read = 0; $read < self::READS; $read++) {
                $get($key, $missing);
            }
        });
    }

    /** @return list<array{id: int, name: string}> about 1 KiB when serialized */
    private static function value(): array
    {
        return array_map(fn (int $id): array => ['id' => $id, 'name' => "product $id"], range(1, 20));
    }
}
