<?php

declare(strict_types=1);

namespace DistLock\Scripts;

use PHP_CodeSniffer\Filters\Filter;

/** Lets phpcs see PHP scripts that have no extension, which it otherwise ignores. */
final class PhpcsFilter extends Filter
{
    protected function shouldProcessFile(mixed $path): bool
    {
        $path = (string) $path;
        return parent::shouldProcessFile($path) || preg_match('/^#!.*\bphp\b/', file_get_contents($path, length: 80));
    }
}
