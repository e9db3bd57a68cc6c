<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** A place where locks are kept: a server, a database or a directory. */
interface Store
{
    /** As the extension takes it. */
    public function url(): string;

    /** Destroys every hold behind its holder's back. */
    public function wipe(): void;
}
