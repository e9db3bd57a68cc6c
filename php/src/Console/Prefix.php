<?php

declare(strict_types=1);

namespace DistLock\Console;

use DistLock\Lock;
use Symfony\Component\Console\Input\InputInterface;
use Symfony\Component\Console\Input\InputOption;

/** The --prefix option, which the application gives to every command. */
final class Prefix
{
    public static function option(): InputOption
    {
        return new InputOption('prefix', null, InputOption::VALUE_REQUIRED, 'Key prefix [default: as in a program]');
    }

    /** The one in effect, which the extension chooses from the option, the ini setting and the backend. */
    public static function of(Lock $lock): string
    {
        return $lock->__debugInfo()['prefix'];
    }

    public static function isChosen(InputInterface $input): bool
    {
        return ($input->getOption('prefix') ?? ini_get_all('distlock', false)['distlock.prefix']) !== null;
    }
}
