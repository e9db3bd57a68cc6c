<?php

declare(strict_types=1);

namespace DistLock\Console;

use Symfony\Component\Console\Exception\InvalidOptionException;
use Symfony\Component\Console\Input\InputArgument;
use Symfony\Component\Console\Input\InputInterface;
use Symfony\Component\Console\Input\InputOption;
use Symfony\Component\Console\Output\OutputInterface;

final class UnlockCommand extends LockCommand
{
    protected function configure(): void
    {
        parent::configure();
        $this
            ->setName('unlock')
            ->setDescription('Break a lock, whoever holds it')
            ->addArgument('key', InputArgument::REQUIRED, 'Name of the lock')
            ->addOption('force', 'f', InputOption::VALUE_NONE, 'Required, since the holder may still be at work');
    }

    protected function execute(InputInterface $input, OutputInterface $output): int
    {
        if (!$input->getOption('force')) {
            throw new InvalidOptionException('the holder may still be at work; add --force to break its lock');
        }
        $output->writeln($this->lock($input, $input->getArgument('key'))->forceUnlock() ? 'unlocked' : 'was free');
        return ExitCode::Success->value;
    }
}
