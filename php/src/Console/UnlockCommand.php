<?php

declare(strict_types=1);

namespace DistLock\Console;

use DistLock\BackendException;
use DistLock\Holder;
use DistLock\Lock;
use DistLock\LockException;
use DistLock\LostException;
use DistLock\Support\Limits;
use DistLock\TimeoutException;
use DistLock\UnsupportedException;
use Symfony\Component\Console\Exception\InvalidOptionException;
use Symfony\Component\Console\Input\InputArgument;
use Symfony\Component\Console\Input\InputInterface;
use Symfony\Component\Console\Input\InputOption;
use Symfony\Component\Console\Output\OutputInterface;
use Symfony\Component\Console\Style\SymfonyStyle;

final class UnlockCommand extends LockCommand
{
    protected function configure(): void
    {
        parent::configure();
        $this
            ->setName('unlock')
            ->setDescription('Break a lock that someone else holds')
            ->addArgument('key', InputArgument::OPTIONAL, 'Name of the lock')
            ->addOption('pattern', null, InputOption::VALUE_REQUIRED, 'Glob for the keys, in place of one key')
            ->addOption('if-token', null, InputOption::VALUE_REQUIRED, 'Break only the hold that has this token')
            ->addOption('permits', null, InputOption::VALUE_REQUIRED, 'Number of permits, if the token holds one')
            ->addOption('force', 'f', InputOption::VALUE_NONE, 'Break every hold, whoever has it')
            ->setHelp(<<<'TEXT'
                It needs a backend with leases, and neither stops the holder nor removes a result of once().

                --if-token exits with 75 if someone else has the lock, or if a --min-hold keeps the key taken. The
                token of a reader or a permit removes only that holder.

                --force removes every holder. If you have set a prefix, even an empty one, it refuses a string that
                names no process, since that may be data. Use --if-token for such a lock.

                --pattern shows the locks that `list` would show, and breaks them only with --force. It spares a holder
                who has taken a lock since it was listed.
                TEXT);
    }

    protected function execute(InputInterface $input, OutputInterface $output): int
    {
        [$token, $pattern] = [$input->getOption('if-token'), $input->getOption('pattern')];
        if (($pattern === null) === ($input->getArgument('key') === null) || isset($pattern, $token)) {
            throw new InvalidOptionException('give either a key or --pattern; --if-token needs a key');
        }
        if ($pattern !== null) {
            return $this->breakMatching($input, $output, $pattern);
        }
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
        if (str_contains($lock->key(), '*') && !$lock->isLocked()) {
            (new SymfonyStyle($input, $output))->getErrorStyle()->writeln('for a glob, use --pattern');
        }
        $wasHeld = $token === null ? $lock->forceUnlock() : self::breakHold($lock, $token);
        $output->writeln($wasHeld ? 'unlocked' : 'was free');
        return ExitCode::Success->value;
    }

    /** A listing has only what is certainly a lock, so no data is touched. */
    private function breakMatching(InputInterface $input, OutputInterface $output, string $pattern): int
    {
        [$keys, $holders] = $this->matching($input, $output, $pattern);
        if ($holders === []) {
            $prefix = Prefix::of($this->lock($input, 'any'));
            $hint = $prefix === '' ? '' : " under the prefix \"$prefix\"; for a framework's locks, add --prefix ''";
            $output->writeln("no locks match$hint", OutputInterface::OUTPUT_RAW);
            return ExitCode::Success->value;
        }
        $output->writeln(ListCommand::table($keys, $holders), OutputInterface::OUTPUT_RAW);
        if (!$input->getOption('force')) {
            $output->writeln('nothing was broken; add --force to break these locks');
            return ExitCode::Success->value;
        }
        $broken = array_filter($holders, fn (Holder $holder): bool => $this->breakListed($input, $holder));
        $output->writeln(sprintf('unlocked %d of %d', count($broken), count($holders)));
        return ExitCode::Success->value;
    }

    /** A listing can take minutes, so it goes by the token, which spares a successor. A group of holders has none. */
    private function breakListed(InputInterface $input, Holder $holder): bool
    {
        [$prefix, $key] = Limits::prefixAndKey('', $holder->key);
        $lock = $this->lock($input, $key, prefix: $prefix);
        try {
            if ($holder->token === null) {
                return $lock->forceUnlock();
            }
            $wasHeld = $lock->unlockByToken($holder->token);
        } catch (BackendException $outage) {
            throw $outage;
        } catch (LockException) {
            // The token is one of a semaphore's, or the key has become something else.
            return $lock->holder()?->token === $holder->token && $lock->forceUnlock();
        }
        return $wasHeld && (!self::isLeftToMinimum($lock) || $lock->forceUnlock());
    }

    /** A chosen prefix, or none, may be shared with data, and any string could be another client's token. */
    private static function mayBeData(Lock $lock): bool
    {
        $isCache = $lock instanceof \DistLock\RedisLock || $lock instanceof \DistLock\RedLock
            || $lock instanceof \DistLock\MemcacheLock;
        $holder = $isCache ? $lock->holder() : null;
        return $holder?->token !== null && $holder->pid === null;
    }

    /** A hold with a minHold is not removed, but passes to a token of the process that released it. */
    private static function isLeftToMinimum(Lock $lock): bool
    {
        $holder = $lock->holder();
        return $holder?->pid === getmypid() && $holder->host === gethostname();
    }

    /** The server compares the token in the same step that releases, so a successor is never hit. */
    private static function breakHold(Lock $lock, string $token): bool
    {
        try {
            if ($lock->resume($token, keepToken: true) && $lock->unlock()) {
                return !self::isLeftToMinimum($lock) || throw new TimeoutException(
                    Text::lockName($lock) . ' is broken, but stays taken until its minimum hold ends; --force frees it',
                );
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
