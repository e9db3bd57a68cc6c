<?php

declare(strict_types=1);

namespace DistLock\Console;

use Symfony\Component\Console\Input\InputInterface;
use Symfony\Component\Console\Output\OutputInterface;

use function DistLock\metrics;

final class MetricsCommand extends ActivityCommand
{
    protected function configure(): void
    {
        parent::configure();
        $this->setName('metrics')->setDescription("Print this machine's totals for Prometheus");
    }

    protected function execute(InputInterface $input, OutputInterface $output): int
    {
        $output->write(metrics(), false, OutputInterface::OUTPUT_RAW);
        return ExitCode::Success->value;
    }
}
