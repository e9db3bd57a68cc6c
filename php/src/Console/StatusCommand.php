<?php

declare(strict_types=1);

namespace DistLock\Console;

use Symfony\Component\Console\Input\InputArgument;
use Symfony\Component\Console\Input\InputInterface;
use Symfony\Component\Console\Input\InputOption;
use Symfony\Component\Console\Output\OutputInterface;

final class StatusCommand extends LockCommand
{
    protected function configure(): void
    {
        parent::configure();
        $this
            ->setName('status')
            ->setDescription('Show who holds a lock')
            ->addArgument('key', InputArgument::REQUIRED, 'Name of the lock')
            ->addOption('json', null, InputOption::VALUE_NONE, 'Print one JSON object');
    }

    protected function execute(InputInterface $input, OutputInterface $output): int
    {
        $key = $input->getArgument('key');
        $holder = $this->namedLock($input)->holder();
        $details = HolderDetails::of($holder);
        if ($input->getOption('json')) {
            $lines = [Text::json(['key' => $key, 'locked' => $holder !== null] + $details)];
        } else {
            $lines = [$holder === null ? 'free' : 'locked'];
            foreach (array_filter($details, is_scalar(...)) as $name => $value) {
                $lines[] = Text::printable(match ($name) {
                    'file' => 'place: ' . Text::place($value, $holder->line),
                    'line' => '',
                    default => "$name: $value",
                });
            }
        }
        $output->writeln(array_filter($lines), OutputInterface::OUTPUT_RAW);
        return ExitCode::Success->value;
    }
}
