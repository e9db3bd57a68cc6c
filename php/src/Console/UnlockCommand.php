<?php

declare(strict_types=1);

namespace DistLock\Console;

use DistLock\Lock;
use DistLock\LostException;
use DistLock\TimeoutException;
use DistLock\UnsupportedException;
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
            ->setDescription('Break a lock that someone else holds')
            ->addArgument('key', InputArgument::REQUIRED, 'Name of the lock')
            ->addOption('if-token', null, InputOption::VALUE_REQUIRED, 'Break only the hold that has this token')
            ->addOption('permits', null, InputOption::VALUE_REQUIRED, 'Number of permits, if the token holds one')
            ->addOption('force', 'f', InputOption::VALUE_NONE, 'Break every hold, whoever has it');
    }

    protected function execute(InputInterface $input, OutputInterface $output): int
    {
        $token = $input->getOption('if-token');
        if ($token === null && !$input->getOption('force')) {
            throw new InvalidOptionException(
                'the holder may still be at work; add --if-token TOKEN or --force to break its lock',
            );
        }
        $lock = $this->namedLock($input, permits: self::permits($input));
        if ($token === null && Prefix::isChosen($input) && self::mayBeData($lock)) {
            throw new InvalidOptionException(
                "the value of \"{$lock->key()}\" may be data; if it is a lock, break it with --if-token",
            );
        }
        $wasHeld = $token === null ? $lock->forceUnlock() : self::breakHold($lock, $token);
        $output->writeln($wasHeld ? 'unlocked' : 'was free');
        return ExitCode::Success->value;
    }

    /** A chosen prefix, or none, may be shared with data, and any string could be another client's token. */
    private static function mayBeData(Lock $lock): bool
    {
        $isCache = $lock instanceof \RedisLock || $lock instanceof \RedLock || $lock instanceof \MemcacheLock;
        $holder = $isCache ? $lock->holder() : null;
        return $holder?->token !== null && $holder->pid === null;
    }

    /** A hold with a minHold is not removed, but passes to a token of the process that released it. */
    private static function reportMinimum(Lock $lock): void
    {
        $holder = $lock->holder();
        if ($holder?->pid === getmypid() && $holder->host === gethostname()) {
            throw new TimeoutException(
                Text::lockName($lock) . ' is broken, but stays taken until its minimum hold ends; --force frees it',
            );
        }
    }

    /** The server compares the token in the same step that releases, so a successor is never hit. */
    private static function breakHold(Lock $lock, string $token): bool
    {
        try {
            if ($lock->resume($token, keepToken: true) && $lock->unlock()) {
                self::reportMinimum($lock);
                return true;
            }
        } catch (LostException) {
            // That hold has just ended by itself.
        } catch (UnsupportedException) {
            throw new UnsupportedException("a hold without a lease cannot be broken; end the holder's process");
        }
        return $lock->isLocked() ? throw new TimeoutException(
            Text::lockName($lock) . ' is held, but not with that token; nothing was broken',
        ) : false;
    }
}
