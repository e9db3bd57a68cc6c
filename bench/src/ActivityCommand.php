<?php

declare(strict_types=1);

namespace DistLock\Bench;

use DistLock\Bench\Report\Markdown;
use DistLock\Harness\{Php, Process, TempDir};
use Symfony\Component\Console\Input\{InputInterface, InputOption};
use Symfony\Component\Console\Output\OutputInterface;

/** What the activity table adds to a cycle of the fastest lock. */
final class ActivityCommand extends Command
{
    private const ROUNDS = 15;

    protected function configure(): void
    {
        $this->setName('activity')->addOption('against', null, InputOption::VALUE_REQUIRED, 'Another distlock.so');
    }

    protected function execute(InputInterface $input, OutputInterface $output): int
    {
        self::checkSetUp($input->getOption('json'));
        $directory = TempDir::create();
        $cases = [
            'listed' => ['distlock.path' => $directory],
            'listed, max_waiters=4' => ['distlock.path' => $directory, 'distlock.max_waiters' => 4],
            'listed, activity=0' => ['distlock.path' => $directory, 'distlock.activity' => 0],
            // No table can be made there, so nothing is published or counted.
            'no table, activity=0' => ['distlock.path' => '/dev/null', 'distlock.activity' => 0],
        ];
        if ($other = $input->getOption('against')) {
            $cases['the other build'] = ['distlock.path' => $directory, 'extension' => $other];
        }
        $program = dirname(__DIR__) . '/programs/cycles.php';
        $times = [];
        for ($round = 0; $round < self::ROUNDS; $round++) {
            foreach ($cases as $case => $ini) {
                [, $printed] = Process::run([...Php::command($ini), $program, $directory]);
                $times[$case][] = json_decode($printed) ?? throw new \RuntimeException("$case: $printed");
            }
        }
        $rows = array_map(fn (string $case, array $rounds): array => [
            'case' => $case,
            'one object, ns' => Statistics::median(array_column($rounds, 0)),
            'new objects, ns' => Statistics::median(array_column($rounds, 1)),
        ], array_keys($times), $times);
        $output->write(Markdown::table($rows), options: OutputInterface::OUTPUT_RAW);
        self::writeJson($input, $rows);
        return self::SUCCESS;
    }
}
