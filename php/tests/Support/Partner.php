<?php

declare(strict_types=1);

namespace DistLock\Tests\Support;

use Symfony\Component\Semaphore\SemaphoreFactory;

/** A service of SymfonyApp, with what other bundles would get from its container. */
final class Partner
{
    /** @param iterable<callable> $schemaFilters */
    public function __construct(
        public readonly iterable $schemaFilters,
        public readonly ?SemaphoreFactory $semaphores = null,
    ) {
    }
}
