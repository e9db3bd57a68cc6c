<?php

declare(strict_types=1);

namespace DistLock\Bench;

use DistLock\Bench\Report\Markdown;
use DistLock\Harness\{Clock, FastCgiRequest, FpmPool, TempDir};
use Symfony\Component\Console\Input\InputInterface;
use Symfony\Component\Console\Output\OutputInterface;

/** Times a page that takes no lock, while more buyers than one key can serve come to the same php-fpm pool. */
final class SaleCommand extends Command
{
    private const WORKERS = 12;
    private const ROUNDS = 3;
    private const SECONDS = 3;
    private const BUYERS_PER_SECOND = 60;
    private const BUYERS_PER_VISITOR = 3;
    private const SALE_MICROSECONDS = 40_000;

    /** Whether buyers come, and their maxWaiters. */
    private const CASES = ['no sale' => [false, null], 'sale' => [true, null], 'sale, maxWaiters: 4' => [true, 4]];

    protected function configure(): void
    {
        $this->setName('sale');
    }

    protected function execute(InputInterface $input, OutputInterface $output): int
    {
        self::checkSetUp($input->getOption('json'));
        [$redis] = Deployment::start('redis')->servers;
        $pool = new FpmPool(self::WORKERS, ['distlock.redis' => $redis->url(), 'distlock.path' => TempDir::create()]);
        $times = [];
        for ($round = 0; $round < self::ROUNDS; $round++) {
            foreach (self::CASES as $case => [$hasBuyers, $maxWaiters]) {
                foreach (self::play($pool, $hasBuyers, $maxWaiters) as $line) {
                    [$outcome, $milliseconds] = explode(' ', $line);
                    $times[$case][$outcome][] = (float) $milliseconds;
                }
            }
        }
        $rows = array_map(self::row(...), array_keys($times), $times);
        $output->write(Markdown::table($rows), options: OutputInterface::OUTPUT_RAW);
        self::writeJson($input, $rows);
        return self::SUCCESS;
    }

    /**
     * Requests arrive on schedule however slow the pool is, as real ones do.
     *
     * @return list<string> a line of the log for each request
     */
    private static function play(FpmPool $pool, bool $hasBuyers, ?int $maxWaiters): array
    {
        touch($log = TempDir::create() . '/log');
        $settings = ['LOG' => $log, 'MAX_WAITERS' => "$maxWaiters", 'SALE_MICROSECONDS' => self::SALE_MICROSECONDS];
        [$start, $sent] = [Clock::now(), 0];
        for ($tick = 0; $tick < self::SECONDS * self::BUYERS_PER_SECOND; $tick++) {
            Clock::pass($start + $tick / self::BUYERS_PER_SECOND - Clock::now());
            $isDue = ['view' => $tick % self::BUYERS_PER_VISITOR === 0, 'buy' => $hasBuyers];
            foreach (array_keys(array_filter($isDue)) as $page) {
                $server = ['PAGE' => $page, 'SENT' => hrtime(true)] + $settings;
                // A worker would stay with an open connection, and the page answers through the log.
                (new FastCgiRequest($pool->port, dirname(__DIR__) . '/programs/shop.php', '', $server))->abort();
                $sent++;
            }
        }
        Clock::until(fn (): bool => count(file($log)) === $sent, 'every request to end');
        return file($log, FILE_IGNORE_NEW_LINES);
    }

    /**
     * @param array<string, list<float>> $times by outcome
     * @return array<string, mixed>
     */
    private static function row(string $case, array $times): array
    {
        return ['case' => $case] + Statistics::latencies([$times['viewed']]) + [
            'sold' => count($times['sold'] ?? []),
            'sale p50 ms' => Statistics::median($times['sold'] ?? []),
            'shed' => count($times['shed'] ?? []),
            'shed p50 ms' => Statistics::median($times['shed'] ?? []),
        ];
    }
}
