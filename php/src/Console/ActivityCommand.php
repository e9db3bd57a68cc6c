<?php

declare(strict_types=1);

namespace DistLock\Console;

use Symfony\Component\Console\Command\Command;
use Symfony\Component\Console\Exception\InvalidOptionException;
use Symfony\Component\Console\Input\InputInterface;
use Symfony\Component\Console\Input\InputOption;
use Symfony\Component\Console\Output\OutputInterface;

/** A command that reads this machine's activity table, and needs no server. */
abstract class ActivityCommand extends Command
{
    protected function configure(): void
    {
        $this->addOption('path', null, InputOption::VALUE_REQUIRED, 'Lock directory [default: distlock.path]');
    }

    protected function initialize(InputInterface $input, OutputInterface $output): void
    {
        MissingExtension::check('distlock');
        $path = $input->getOption('path');
        if ($path === null) {
            return;
        }
        // A mistyped path would otherwise look like a machine on which nothing is locked.
        if (!is_dir($path)) {
            throw new InvalidOptionException('--path must name a directory, not "' . Text::printable($path) . '"');
        }
        ini_set('distlock.path', $path);
    }
}
