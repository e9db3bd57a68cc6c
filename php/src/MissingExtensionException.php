<?php

declare(strict_types=1);

namespace DistLock;

/** A real lock was asked of a PHP that does not load the extension. It is no LockException, as a retry cannot help. */
final class MissingExtensionException extends \LogicException
{
    public function __construct()
    {
        parent::__construct(
            'Real locks need the distlock extension, which this PHP does not load. Install its .deb, or run'
            . ' scripts/install from its archive or checkout, which put extension=distlock.so in php.ini.'
            . ' In tests, use DistLock\Testing\FakeLocks or the URL fake:// instead.',
        );
    }
}
