<?php

declare(strict_types=1);

namespace DistLock\Console;

use Symfony\Component\Console\Input\InputInterface;
use Symfony\Component\Console\Input\InputOption;

/** The --prefix option, which the application gives to every command. */
final class Prefix
{
    public static function option(): InputOption
    {
        return new InputOption('prefix', null, InputOption::VALUE_REQUIRED, 'Key prefix [default: distlock.prefix]');
    }

    /** An empty --prefix overrides the ini setting too. */
    public static function of(InputInterface $input): string
    {
        return $input->getOption('prefix') ?? (string) ini_get('distlock.prefix');
    }
}
