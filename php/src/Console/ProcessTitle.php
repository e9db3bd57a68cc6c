<?php

declare(strict_types=1);

namespace DistLock\Console;

/** The command line that `ps` shows to every user, of this process and of its forks. */
final class ProcessTitle
{
    /**
     * Hides each URL that has a login or an option, since a password may hold any character. That goes for the
     * command's arguments too, which may be those of another `distlock`.
     *
     * @param list<string> $words the whole command line
     */
    public static function hidePasswords(array $words): void
    {
        $hide = static fn (string $word): string => preg_replace('~://.*[@=].*~s', '://***', $word) ?? '***';
        $shown = array_map($hide, $words);
        $title = implode(' ', $shown);
        if ($shown !== $words && !(function_exists('cli_set_process_title') && @cli_set_process_title($title))) {
            throw new MissingExtension(
                'cannot hide a URL from ps without cli_set_process_title(); enable that, or use DISTLOCK_SERVER',
            );
        }
    }
}
