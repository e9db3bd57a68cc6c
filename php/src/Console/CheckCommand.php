<?php

declare(strict_types=1);

namespace DistLock\Console;

use Symfony\Component\Console\Input\InputArgument;
use Symfony\Component\Console\Input\InputInterface;
use Symfony\Component\Console\Output\OutputInterface;

use function DistLock\check;

final class CheckCommand extends LockCommand
{
    protected function configure(): void
    {
        parent::configure();
        $this
            ->setName('check')
            ->setDescription('Try a server, and warn of settings that make it unsafe for locks')
            ->addArgument('url', InputArgument::IS_ARRAY, 'In place of --server; several make a quorum')
            ->setHelp('Exit status: 0 if all is well, 1 after a warning, 69 if no lock could be taken.');
    }

    protected function url(InputInterface $input): string
    {
        return implode(',', $input->getArgument('url')) ?: parent::url($input);
    }

    protected function execute(InputInterface $input, OutputInterface $output): int
    {
        $lock = $this->lock($input, 'distlock-check:' . bin2hex(random_bytes(8)));
        $lock->synchronized(fn (): bool => $lock->isHeld(), 5.0);
        $output->writeln('ok: took and released a ' . $lock::class);
        ini_set('distlock.prefix', Prefix::of($lock));
        $warnings = check($this->url($input), $input->getOption('table'));
        foreach ($warnings as $warning) {
            $output->writeln('warning: ' . Text::printable($warning), OutputInterface::OUTPUT_RAW);
        }
        if ($warnings === []) {
            $output->writeln('ok: found no unsafe setting');
        }
        return ($warnings === [] ? ExitCode::Success : ExitCode::Warnings)->value;
    }
}
