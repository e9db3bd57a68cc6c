<?php

declare(strict_types=1);

namespace DistLock\Bench;

use DistLock\Bench\Report\{Report, Row, Targets, Versions, WaitChart};
use DistLock\Bench\Scenario\Scenarios;
use Symfony\Component\Console\Exception\InvalidArgumentException;
use Symfony\Component\Console\Input\{InputArgument, InputInterface, InputOption};
use Symfony\Component\Console\Output\OutputInterface;

final class BenchCommand extends Command
{
    private const CHARTED_RUN = 'contended64 redis';

    private const CHART_TITLE = 'Time to get the lock: 64 workers, one key on Redis, 1 ms of work';

    protected function configure(): void
    {
        $this->setName('bench')
            ->addArgument('scenario', InputArgument::OPTIONAL, implode(', ', array_keys(Scenarios::all())))
            ->addArgument('backend', InputArgument::OPTIONAL, implode(', ', Deployment::BACKENDS))
            ->addOption('only', null, InputOption::VALUE_REQUIRED, 'Contenders, with commas between them')
            ->addOption('headline', null, InputOption::VALUE_NONE, 'Measure only the main targets')
            ->addOption('chart', null, InputOption::VALUE_REQUIRED, 'Draw the waits of contended64 redis in this file');
    }

    protected function execute(InputInterface $input, OutputInterface $output): int
    {
        $isFull = $input->getArgument('scenario') === null;
        $runs = $isFull ? self::fullRun($input) : self::singleRun($input);
        $chart = $input->getOption('chart');
        if ($chart !== null && !array_key_exists(self::CHARTED_RUN, $runs)) {
            throw new InvalidArgumentException('--chart needs ' . self::CHARTED_RUN . '.');
        }
        self::checkSetUp($input->getOption('json'), $chart);

        $report = new Report();
        foreach ($runs as $run => $contenders) {
            fwrite(STDERR, "==> $run\n");
            // A process of its own takes the run's servers and proxies with it.
            [$results, $versions] = (new Child(fn (): array => self::measure($run, $contenders)))->join();
            $report->add($run, $results, $versions);
            if ($chart !== null && $run === self::CHARTED_RUN) {
                file_put_contents($chart, WaitChart::draw(self::CHART_TITLE, $results));
            }
        }
        $output->write($report->markdown(detailed: !$isFull), options: OutputInterface::OUTPUT_RAW);
        self::writeJson($input, $report->toArray());
        return $report->hasOurFaults() ? self::FAILURE : self::SUCCESS;
    }

    /** @return array<string, list<string>> the contenders that the summary needs, by "scenario backend" */
    private static function fullRun(InputInterface $input): array
    {
        if ($input->getOption('only') !== null) {
            throw new InvalidArgumentException('--only needs a scenario and a backend.');
        }
        $contenders = fn (Row $row): array
            => $row->isHeadline || !$input->getOption('headline') ? $row->contenders() : [];
        $ofRun = fn (array $rows): array => array_merge(...array_map($contenders, $rows));
        return array_filter(array_map($ofRun, Targets::all()));
    }

    /** @return array<string, ?list<string>> */
    private static function singleRun(InputInterface $input): array
    {
        if ($input->getOption('headline')) {
            throw new InvalidArgumentException('--headline takes no scenario.');
        }
        $scenarios = Scenarios::all();
        $scenario = self::choose('scenario', $input->getArgument('scenario'), array_keys($scenarios));
        $backend = self::choose("backend of $scenario", $input->getArgument('backend'), $scenarios[$scenario][1]);
        $only = $input->getOption('only');
        return ["$scenario $backend" => $only === null ? null : array_map(trim(...), explode(',', $only))];
    }

    /**
     * @param ?list<string> $contenders
     * @return array{array<string, array<string, mixed>>, array<string, string>} figures, and the servers' versions
     */
    private static function measure(string $run, ?array $contenders): array
    {
        [$scenario, $backend] = explode(' ', $run);
        $deployment = Deployment::start($backend);
        $results = Scenarios::all()[$scenario][0]->run($deployment, new Rounds($contenders));
        return [$results, Versions::ofServers($deployment)];
    }
}
