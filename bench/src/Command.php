<?php

declare(strict_types=1);

namespace DistLock\Bench;

use Symfony\Component\Console\Application;
use Symfony\Component\Console\Command\Command as ConsoleCommand;
use Symfony\Component\Console\Exception\InvalidArgumentException;
use Symfony\Component\Console\Input\{InputInterface, InputOption};

/** What the programs share: starting up, checking names, and writing files. */
abstract class Command extends ConsoleCommand
{
    public static function main(): void
    {
        $command = new static();
        $command->addOption('json', null, InputOption::VALUE_REQUIRED, 'Also write the results to this file');
        $application = new Application();
        // Its handlers would replace the ones that stop the servers.
        $application->setSignalsToDispatchEvent();
        $application->addCommands([$command]);
        $application->setDefaultCommand($command->getName(), true)->run();
    }

    /** Fails before the measuring, not after it. */
    protected static function checkSetUp(?string ...$outputFiles): void
    {
        if (!extension_loaded('distlock')) {
            throw new \RuntimeException('The distlock extension is not loaded. scripts/bench builds and loads it.');
        }
        foreach (array_filter($outputFiles) as $file) {
            if (is_dir($file) || !is_writable(file_exists($file) ? $file : dirname($file))) {
                throw new InvalidArgumentException("Cannot write the file $file.");
            }
        }
    }

    /** @param list<string> $choices */
    protected static function choose(string $what, ?string $given, array $choices): string
    {
        return in_array($given, $choices, true)
            ? $given
            : throw new InvalidArgumentException("The $what must be one of: " . implode(', ', $choices) . '.');
    }

    /** @param array<mixed> $results */
    protected static function writeJson(InputInterface $input, array $results): void
    {
        if ($file = $input->getOption('json')) {
            $flags = JSON_PRETTY_PRINT | JSON_UNESCAPED_SLASHES | JSON_UNESCAPED_UNICODE | JSON_THROW_ON_ERROR;
            file_put_contents($file, json_encode($results, $flags) . "\n");
        }
    }
}
