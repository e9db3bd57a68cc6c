<?php

declare(strict_types=1);

namespace DistLock\Bench;

use DistLock\Bench\Contender\{Catalog, Cycle};
use DistLock\Bench\Fault\{Fault, Story};
use DistLock\Bench\Report\Markdown;
use DistLock\Harness\{MemcachedServer, RedisServer, Server};
use Symfony\Component\Console\Exception\InvalidArgumentException;
use Symfony\Component\Console\Input\{InputArgument, InputInterface, InputOption};
use Symfony\Component\Console\Output\OutputInterface;

/** Restarts and flushes the server under a holder of each library, and counts how often a second one gets in. */
final class RestartsCommand extends Command
{
    private const SECOND_HOLDER = 'second holder';

    /** How long the second caller has. It is twice distlock's grace period, so that waiting that out hides nothing. */
    private const WATCH = 4.0;

    /** Seconds that no trial reaches. */
    private const LONGEST_TRIAL = 60;

    protected function configure(): void
    {
        $this->setName('restarts')
            ->addArgument('backend', InputArgument::OPTIONAL, implode(', ', array_keys(self::harms())))
            ->addOption('count', null, InputOption::VALUE_REQUIRED, 'How often each fault is played', '20');
    }

    protected function execute(InputInterface $input, OutputInterface $output): int
    {
        $count = filter_var($input->getOption('count'), FILTER_VALIDATE_INT, ['options' => ['min_range' => 1]])
            ?: throw new InvalidArgumentException('--count must be a whole number, 1 or more.');
        $backends = array_keys(self::harms());
        $only = $input->getArgument('backend');
        self::checkSetUp($input->getOption('json'));

        $plays = [];
        foreach ($only === null ? $backends : [self::choose('backend', $only, $backends)] as $backend) {
            foreach (self::harms()[$backend] as $name => $harm) {
                $play = fn (): array => self::play($backend, $harm, $count);
                $plays["$backend, $name"] = new Child($play, $count * self::LONGEST_TRIAL);
            }
        }
        $results = array_map(fn (Child $play): array => $play->join(), $plays);

        $row = fn (string $fault, array $tallies): array => ['fault' => $fault] + array_map(self::cell(...), $tallies);
        $table = Markdown::table(array_map($row, array_keys($results), $results));
        $output->write("Second holders:\n\n$table", options: OutputInterface::OUTPUT_RAW);
        self::writeJson($input, $results);
        return array_filter($results, self::hasOurSecondHolder(...)) ? self::FAILURE : self::SUCCESS;
    }

    /** @return array<string, array<string, \Closure>> by backend and name */
    private static function harms(): array
    {
        $restart = fn (Server $server) => $server->restart();
        return [
            'redis' => ['restart' => $restart, 'FLUSHALL' => fn (RedisServer $server) => $server->call('FLUSHALL')],
            'redlock' => ['restart of 3 nodes' => $restart],
            'memcached' => [
                'restart' => $restart,
                'flush_all' => fn (MemcachedServer $server) => $server->call('flush_all'),
            ],
            'mysql' => ['restart' => $restart],
            'postgres' => ['restart' => $restart],
        ];
    }

    /** @return array<string, array<string, int>> how often each contender had each outcome */
    private static function play(string $backend, \Closure $harm, int $count): array
    {
        [$deployment, $fault] = [Deployment::start($backend), new Fault(self::trial(...), $harm)];
        $trials = array_map(fn (): array => $fault->playOn($deployment), range(1, $count));
        $names = array_keys($trials[0]);
        $tally = fn (string $name): array => array_count_values(array_column($trials, $name));
        return array_combine($names, array_map($tally, $names));
    }

    /** The holder stays inside throughout. The second caller asks as soon as the server answers again. */
    private static function trial(Story $story): string
    {
        $story->holder(fn (): ?array => $story->await('resumed', self::LONGEST_TRIAL), Cycle::TTL);
        $story->suffer();
        $story->waiter('B');
        return match (true) {
            $story->await('B.in', self::WATCH) !== null => self::SECOND_HOLDER,
            $story->await('B.ask', 0) === null, $story->await('B.end', 0) !== null => 'the caller failed',
            default => 'exclusive',
        };
    }

    /** @param array<string, int> $tally */
    private static function cell(array $tally): string
    {
        $text = ($tally[self::SECOND_HOLDER] ?? 0) . ' of ' . array_sum($tally);
        foreach (array_diff_key($tally, [self::SECOND_HOLDER => 0, 'exclusive' => 0]) as $outcome => $times) {
            $text .= " ({$times}× $outcome)";
        }
        return $text;
    }

    /** @param array<string, array<string, int>> $tallies by contender */
    private static function hasOurSecondHolder(array $tallies): bool
    {
        $ours = array_filter($tallies, Catalog::isOurs(...), ARRAY_FILTER_USE_KEY);
        return array_column($ours, self::SECOND_HOLDER) !== [];
    }
}
