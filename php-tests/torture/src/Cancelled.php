<?php

declare(strict_types=1);

namespace DistLock\Torture;

/** What the event loop throws into a wait. */
final class Cancelled extends \Exception
{
}
