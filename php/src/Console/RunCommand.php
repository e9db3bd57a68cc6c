<?php

declare(strict_types=1);

namespace DistLock\Console;

use DistLock\Console\Run\Job;
use DistLock\Console\Run\Requirements;
use DistLock\Console\Run\Supervisor;
use DistLock\Console\Run\Terms;
use DistLock\Lock;
use DistLock\UnsupportedException;
use Symfony\Component\Console\Exception\InvalidArgumentException;
use Symfony\Component\Console\Exception\InvalidOptionException;
use Symfony\Component\Console\Input\InputArgument;
use Symfony\Component\Console\Input\InputInterface;
use Symfony\Component\Console\Input\InputOption;
use Symfony\Component\Console\Output\OutputInterface;

use function DistLock\nameCommand;

final class RunCommand extends LockCommand
{
    private const UNITS = ['' => 1, 'ms' => 0.001, 's' => 1, 'm' => 60, 'h' => 3600];

    private const HELP = <<<'TEXT'
        A time is a number of seconds, or has a unit, as in 500ms, 30s, 10m and 1h.

        The command gets DISTLOCK_KEY and, where the backend has fencing tokens, DISTLOCK_FENCE.
        As with flock(1), it inherits the environment, descriptors and signal settings, and its
        background processes keep the lock until they end or close the descriptor that they inherit.
        It runs in a session of its own, so Ctrl-Z does nothing and it cannot open /dev/tty.

        HUP, INT, QUIT, TERM, USR1, USR2 and WINCH are passed on. If INT, QUIT or TERM was, or a
        signal ends the command, its remaining children get TERM, and KILL after --kill-after.

        If the lock is broken, the command and its children get the same two signals, and may overlap
        with the next holder meanwhile. If the lease cannot be renewed or --max-hold runs out, they get
        KILL at that limit, and TERM shortly before. If distlock is killed, they get KILL at once.
        Without /proc, only the command's process group is found.

        Exit status: the command's own, or 75 if the lock is busy, 69 if the server is unavailable,
        76 if the lock was lost or --max-hold ran out, 64 for wrong usage.
        TEXT;

    /** @param list<string> $words the whole command line */
    public function __construct(private readonly array $words)
    {
        parent::__construct('run');
    }

    protected function configure(): void
    {
        parent::configure();
        $this
            ->setDescription('Run a command under a lock')
            ->addArgument('key', InputArgument::REQUIRED, 'Name of the lock')
            ->addArgument('program', InputArgument::REQUIRED | InputArgument::IS_ARRAY, 'The command, after --')
            ->addOption('wait', 'w', InputOption::VALUE_REQUIRED, 'Seconds to wait for the lock [default: no limit]')
            ->addOption('nonblock', 'n', InputOption::VALUE_NONE, 'The same as --wait 0')
            ->addOption('max-waiters', null, InputOption::VALUE_REQUIRED, 'How many may wait on this machine')
            ->addOption('ttl', null, InputOption::VALUE_REQUIRED, 'Seconds of lease, renewed [default: distlock.ttl]')
            ->addOption('max-hold', null, InputOption::VALUE_REQUIRED, 'Seconds by which the command must have ended')
            ->addOption('min-hold', null, InputOption::VALUE_REQUIRED, 'Seconds for which the lock stays taken')
            ->addOption('kill-after', null, InputOption::VALUE_REQUIRED, 'Seconds from TERM to KILL', '2')
            ->addOption('permits', null, InputOption::VALUE_REQUIRED, 'How many commands may run at once [default: 1]')
            ->addOption('shared', null, InputOption::VALUE_NONE, 'Run as a reader, beside other readers')
            ->addOption('close', 'o', InputOption::VALUE_NONE, 'Do not cover what the command leaves running')
            ->addUsage('--server redis://cache:6379 --wait 0 nightly -- php report.php --full')
            ->setHelp(self::HELP);
    }

    protected function execute(InputInterface $input, OutputInterface $output): int
    {
        $program = $this->program($input);
        Requirements::ensure();
        nameCommand($program[0]);
        $wait = $input->getOption('nonblock') ? 0.0 : self::seconds($input, 'wait');
        $grace = self::seconds($input, 'kill-after');
        $maxHold = self::seconds($input, 'max-hold');
        $lock = $this->configuredLock($input, $maxHold);
        $terms = new Terms(
            wait: $wait,
            isShared: $input->getOption('shared'),
            maxHold: $maxHold,
            hasMinHold: self::seconds($input, 'min-hold') > 0,
            grace: $grace,
            isSessionLock: ($lock instanceof \DistLock\MysqlLock || $lock instanceof \DistLock\PostgresLock)
                && $input->getOption('table') === null,
        );
        return (new Supervisor($lock, $terms))->run(
            static fn (): Job => Job::prepare($program, self::variables($lock), !$input->getOption('close')),
        );
    }

    /**
     * The whole command must follow `--`. Otherwise its options would be taken as ours, and a `--` of its own dropped.
     *
     * @return non-empty-list<string>
     */
    private function program(InputInterface $input): array
    {
        $program = $input->getArgument('program');
        $separator = array_search('--', $this->words, true);
        $following = $separator === false ? 0 : count($this->words) - $separator - 1;
        if ($following > count($program) && $program[0] === '--') {
            // The first `--` only protected a key that starts with a dash.
            array_shift($program);
        }
        return $program !== [] && $following >= count($program)
            ? $program
            : throw new InvalidArgumentException('put -- before the command: distlock run KEY -- COMMAND...');
    }

    private function configuredLock(InputInterface $input, ?float $maxHold): Lock
    {
        $options = ['ttl' => self::seconds($input, 'ttl'), 'permits' => self::permits($input)];
        if ($input->getOption('shared') && $options['permits'] !== 1) {
            throw new InvalidOptionException('--shared and --permits do not go together: readers have no limit');
        }
        if ($maxHold !== null && $maxHold < 0.001) {
            throw new InvalidOptionException('--max-hold must be at least 1ms; leave it out for no limit');
        }
        $options['maxWaiters'] = self::wholeNumber($input, 'max-waiters');
        $options['minHold'] = self::seconds($input, 'min-hold');
        if ($input->getOption('shared') && $options['minHold'] > 0) {
            throw new InvalidOptionException('--shared and --min-hold do not go together: readers keep nobody out');
        }
        try {
            return $this->lock($input, $input->getArgument('key'), ...$options, maxHold: $maxHold);
        } catch (UnsupportedException) {
            // Without a lease the server cannot keep that limit, so the supervisor alone does.
            return $this->lock($input, $input->getArgument('key'), ...$options);
        }
    }

    /** @return list<string> */
    private static function variables(Lock $lock): array
    {
        try {
            $fence = "DISTLOCK_FENCE={$lock->fence()}";
        } catch (UnsupportedException) {
            // A bare name removes it: one from an outer `distlock run` belongs to another lock.
            $fence = 'DISTLOCK_FENCE';
        }
        return ["DISTLOCK_KEY={$lock->key()}", $fence];
    }

    private static function seconds(InputInterface $input, string $option): ?float
    {
        $text = $input->getOption($option);
        if ($text === null) {
            return null;
        }
        if (!preg_match('/^\s*(\d+\.?\d*|\.\d+)\s*(|ms|s|m|h)\s*$/i', $text, $parts)) {
            throw new InvalidOptionException("--$option must be a time, such as 30, 0.5 or 10m, not \"$text\"");
        }
        return (float) $parts[1] * self::UNITS[strtolower($parts[2])];
    }
}
