<?php

declare(strict_types=1);

namespace DistLock\Console;

use DistLock\Lock;
use Symfony\Component\Console\Command\Command;
use Symfony\Component\Console\Exception\InvalidArgumentException;
use Symfony\Component\Console\Exception\InvalidOptionException;
use Symfony\Component\Console\Input\InputInterface;
use Symfony\Component\Console\Input\InputOption;

/** A command that works on a lock server. */
abstract class LockCommand extends Command
{
    protected function configure(): void
    {
        $this
            ->addOption('server', 's', InputOption::VALUE_REQUIRED, 'URL or list of URLs [default: $DISTLOCK_SERVER]')
            ->addOption('table', null, InputOption::VALUE_REQUIRED, 'MySQL or PostgreSQL table to keep locks in');
    }

    /** There is no default: a cron job that lacks its variable must not fall back to a lock of its own. */
    protected function url(InputInterface $input): string
    {
        return ($input->getOption('server') ?? getenv('DISTLOCK_SERVER'))
            ?: throw new InvalidOptionException('no server: give its URL with --server or in DISTLOCK_SERVER');
    }

    /** For a command that declares --permits. */
    protected static function permits(InputInterface $input): int
    {
        return self::wholeNumber($input, 'permits') ?? 1;
    }

    protected static function wholeNumber(InputInterface $input, string $option): ?int
    {
        $text = $input->getOption($option);
        if ($text !== null && !preg_match('/^\s*\d{1,9}\s*$/', $text)) {
            throw new InvalidOptionException("--$option must be a whole number, such as 3, not \"$text\"");
        }
        return $text === null ? null : (int) $text;
    }

    /** The lock of the argument "key". A key that was copied from `top`, prefix and all, must not look free. */
    protected function namedLock(InputInterface $input, mixed ...$options): Lock
    {
        $lock = $this->lock($input, $input->getArgument('key'), ...$options);
        $prefix = Prefix::of($lock);
        $rest = $prefix !== '' && str_starts_with($lock->key(), $prefix) ? substr($lock->key(), strlen($prefix)) : '';
        if ($rest !== '' && !$lock->isLocked() && $this->lock($input, $rest, ...$options)->isLocked()) {
            throw new InvalidArgumentException(
                Text::lockName($lock) . " is free, but \"$rest\" is held; give a key without its prefix \"$prefix\"",
            );
        }
        return $lock;
    }

    protected function lock(InputInterface $input, string $key, mixed ...$options): Lock
    {
        MissingExtension::check('distlock');
        $table = $input->getOption('table');
        $options += ['prefix' => $input->getOption('prefix')];
        try {
            return Lock::for($key, $this->url($input), ...$options + ($table === null ? [] : ['table' => $table]));
        } catch (\Error $error) {
            throw new \ValueError($error->getMessage());
        }
    }
}
