<?php

declare(strict_types=1);

namespace DistLock\Console;

use DistLock\Holder;
use DistLock\Lock;
use DistLock\Support\SessionIds;
use Symfony\Component\Console\Command\Command;
use Symfony\Component\Console\Exception\InvalidArgumentException;
use Symfony\Component\Console\Exception\InvalidOptionException;
use Symfony\Component\Console\Input\InputInterface;
use Symfony\Component\Console\Input\InputOption;
use Symfony\Component\Console\Output\OutputInterface;

use function DistLock\locks;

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

    /** @return array{list<string>, list<Holder>} the keys as they are shown, and their holders */
    protected function matching(InputInterface $input, OutputInterface $output, string $glob): array
    {
        $prefix = Prefix::of($this->lock($input, 'any'));
        // locks() would also look under the default prefix.
        $isChosen = Prefix::isChosen($input);
        ini_set('distlock.prefix', $prefix);
        $pattern = addcslashes($prefix, '\\*?[]') . $glob;
        $listing = locks($this->url($input), $pattern, $input->getOption('table'));
        [$holders, $progress] = [[], new Progress($output)];
        try {
            while (($page = $listing->nextPage()) !== null) {
                array_push($holders, ...$page);
                $progress->show(sprintf('scanned about %d keys, found %d locks', $listing->scanned(), count($holders)));
            }
        } finally {
            $progress->clear();
        }
        usort($holders, fn (Holder $a, Holder $b): int
            => [(int) $b->waiters, (float) $b->held] <=> [(int) $a->waiters, (float) $a->held]
            ?: strcmp($a->key, $b->key));
        // Someone who has chosen no prefix knows each lock only by its key.
        $hidden = $isChosen ? 0 : strlen($prefix);
        $shown = fn (Holder $holder): string => SessionIds::hideInName(substr($holder->key, $hidden));
        return [array_map($shown, $holders), $holders];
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
