<?php

declare(strict_types=1);

namespace DistLock;

/** Loading the package throws it if the extension lacks something that the package calls. */
final class OutdatedExtensionException extends \LogicException
{
    public function __construct()
    {
        parent::__construct(
            'The distlock extension that this PHP loads is older than the Composer package distlock/adapters.'
            . ' Upgrade the extension, then reload FPM and restart long-running workers; or go back to the earlier'
            . ' package, which works with both.',
        );
    }
}
