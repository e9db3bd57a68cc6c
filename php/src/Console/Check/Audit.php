<?php

declare(strict_types=1);

namespace DistLock\Console\Check;

/** Reads the settings of one kind of server. */
interface Audit
{
    /**
     * @return iterable<string> what is unsafe, and how to put it right
     * @throws \RuntimeException if a setting cannot be read
     */
    public function warnings(ServerUrl $url): iterable;
}
