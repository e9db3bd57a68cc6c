<?php

declare(strict_types=1);

namespace DistLock\Console\Check;

final class DirectoryAudit implements Audit
{
    public function warnings(ServerUrl $url): iterable
    {
        $path = realpath($url->name()) ?: throw new \RuntimeException('no such directory');
        if (preg_match('~^(/private)?(/var)?/tmp(/|$)~', $path)) {
            yield 'clean-up jobs delete old files here, and a service with PrivateTmp sees another directory;'
                . ' use one under /run or /dev/shm';
        }
    }
}
