<?php

declare(strict_types=1);

namespace DistLock\Bench;

use DistLock\Bench\Report\Markdown;
use DistLock\Harness\{Clock, EventLoop};
use Symfony\Component\Console\Exception\InvalidArgumentException;
use Symfony\Component\Console\Input\{InputInterface, InputOption};
use Symfony\Component\Console\Output\OutputInterface;

/** Many Fibers of one thread on one Redis key, and what they do to the event loop's timers. */
final class FibersCommand extends Command
{
    private const TURNS = 3;
    private const TIMER = 0.01;

    /** Each waiting Fiber has a descriptor, and stream_select() takes none above 1023. */
    private const MOST_FIBERS = 1000;

    protected function configure(): void
    {
        $this->setName('fibers')->addOption('count', null, InputOption::VALUE_REQUIRED, 'Fibers', self::MOST_FIBERS);
    }

    protected function execute(InputInterface $input, OutputInterface $output): int
    {
        self::checkSetUp($input->getOption('json'));
        $range = ['options' => ['min_range' => 1, 'max_range' => self::MOST_FIBERS]];
        $count = filter_var($input->getOption('count'), FILTER_VALIDATE_INT, $range)
            ?: throw new InvalidArgumentException('The count must be from 1 to ' . self::MOST_FIBERS . '.');
        $rows = [self::measure($count, sharesObject: false), self::measure($count, sharesObject: true)];
        $output->write(Markdown::table($rows), options: OutputInterface::OUTPUT_RAW);
        self::writeJson($input, $rows);
        return array_filter(array_column($rows, 'lost updates')) ? self::FAILURE : self::SUCCESS;
    }

    /** @return array<string, string|int|float> */
    private static function measure(int $count, bool $sharesObject): array
    {
        [$redis] = Deployment::start('redis')->servers;
        $connections = fn (): int => (int) $redis->info('total_connections_received');
        $connectionsBefore = $connections();
        $loop = new EventLoop();
        [$counter, $running, $lateness] = [0, $count, []];
        $increment = function () use ($loop, &$counter): void {
            $read = $counter;
            $loop->sleep(0);
            $counter = $read + 1;
        };
        $shared = $sharesObject ? new \RedisLock('key', $redis->url()) : null;
        $started = Clock::now();
        for ($number = 0; $number < $count; $number++) {
            $loop->spawn(function () use ($shared, $redis, $increment, &$running): void {
                for ($turn = 0; $turn < self::TURNS; $turn++) {
                    ($shared ?? new \RedisLock('key', $redis->url()))->synchronized($increment);
                }
                $running--;
            });
        }
        $loop->spawn(function () use ($loop, &$running, &$lateness): void {
            do {
                $due = Clock::now() + self::TIMER;
                $loop->sleep(self::TIMER);
                $lateness[] = 1e3 * (Clock::now() - $due);
            } while ($running > 0);
        });
        $loop->run();
        return [
            'objects' => $sharesObject ? 'one for all' : 'one each',
            'sections/s' => (int) ($count * self::TURNS / (Clock::now() - $started)),
            'lost updates' => $count * self::TURNS - $counter,
            // Asking takes one too.
            'connections' => $connections() - $connectionsBefore - 1,
            'timer late p50 ms' => Statistics::median($lateness),
            'timer late p99 ms' => Statistics::percentile($lateness, 99),
            'timers' => count($lateness),
        ];
    }
}
