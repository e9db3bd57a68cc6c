<?php

declare(strict_types=1);

namespace DistLock\Console;

use DistLock\BackendException;
use DistLock\LostException;
use DistLock\TimeoutException;
use DistLock\UnsupportedException;
use Symfony\Component\Console\Application as ConsoleApplication;
use Symfony\Component\Console\Command\Command;
use Symfony\Component\Console\Exception\ExceptionInterface;
use Symfony\Component\Console\Input\InputDefinition;
use Symfony\Component\Console\Input\InputInterface;
use Symfony\Component\Console\Output\OutputInterface;

/** The `distlock` program. It turns each kind of failure into one line and its own exit code. */
final class Application extends ConsoleApplication
{
    private const VERSION = '0.2.0';

    /** @param list<string> $words the whole command line */
    public function __construct(array $words)
    {
        parent::__construct('distlock', self::VERSION);
        $this->addCommands([new RunCommand($words), new StatusCommand(), new UnlockCommand(), new CheckCommand()]);
        $this->addCommands([new TopCommand(), new MetricsCommand(), new ListCommand()]);
        $this->setDefaultCommand('commands');
    }

    public function getLongVersion(): string
    {
        return parent::getLongVersion() . ' (extension ' . (phpversion('distlock') ?: 'not loaded') . ')';
    }

    public function doRun(InputInterface $input, OutputInterface $output): int
    {
        // Otherwise a mistyped command would ask a question.
        $input->setInteractive(false);
        try {
            return parent::doRun($input, $output);
        } catch (\Throwable $failure) {
            $code = self::exitCodeFor($failure);
            if ($code !== ExitCode::Busy || !$output->isQuiet()) {
                Text::complain(self::explain($failure));
            }
            return $code->value;
        }
    }

    /** Console's own `list`, which shows the commands, gives its name up to ours. */
    protected function getDefaultCommands(): array
    {
        $rename = fn (Command $one): Command => $one->getName() === 'list' ? $one->setName('commands') : $one;
        return array_map($rename, parent::getDefaultCommands());
    }

    /** Without Console's -n, which users of flock(1) would take for "do not wait". */
    protected function getDefaultInputDefinition(): InputDefinition
    {
        $definition = parent::getDefaultInputDefinition();
        $definition->setOptions(array_diff_key($definition->getOptions(), ['no-interaction' => 0]));
        $definition->addOption(Prefix::option());
        return $definition;
    }

    private static function exitCodeFor(\Throwable $failure): ExitCode
    {
        return match (true) {
            $failure instanceof TimeoutException => ExitCode::Busy,
            $failure instanceof LostException => ExitCode::Lost,
            $failure instanceof BackendException => ExitCode::Unavailable,
            $failure instanceof UnsupportedException, $failure instanceof MissingExtension => ExitCode::Unsupported,
            MissingExtension::explains($failure) => ExitCode::Unsupported,
            $failure instanceof ExceptionInterface, $failure instanceof \ValueError => ExitCode::Usage,
            default => ExitCode::Internal,
        };
    }

    /** The extension names PHP parameters, which mean nothing in a shell. */
    private static function explain(\Throwable $failure): string
    {
        return preg_replace('/^\S+\(\): Argument (?:#\d+ )?\(?\$(\w+)\)?/', 'the $1', $failure->getMessage());
    }
}
