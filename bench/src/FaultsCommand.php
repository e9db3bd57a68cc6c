<?php

declare(strict_types=1);

namespace DistLock\Bench;

use DistLock\Bench\Fault\{Fault, Faults};
use DistLock\Bench\Report\Markdown;
use Symfony\Component\Console\Input\{InputArgument, InputInterface};
use Symfony\Component\Console\Output\OutputInterface;

/** Plays all faults at once, since they spend their time asleep. */
final class FaultsCommand extends Command
{
    protected function configure(): void
    {
        $backends = implode(', ', Deployment::BACKENDS);
        $this->setName('faults')->addArgument('backend', InputArgument::OPTIONAL, $backends);
    }

    protected function execute(InputInterface $input, OutputInterface $output): int
    {
        $backend = self::choose('backend', $input->getArgument('backend'), Deployment::BACKENDS);
        self::checkSetUp($input->getOption('json'));
        $shared = Deployment::start($backend);
        $plays = array_map(
            fn (Fault $fault): Child => new Child(fn (): array => $fault->play($shared)),
            Faults::of($backend),
        );
        $row = fn (string $name, Child $play): array => ['fault' => $name] + $play->join();
        $rows = array_map($row, array_keys($plays), $plays);
        $output->write(Markdown::table($rows), options: OutputInterface::OUTPUT_RAW);
        self::writeJson($input, $rows);
        return self::SUCCESS;
    }
}
