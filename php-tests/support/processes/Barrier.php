<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** Holds up processes or threads until all of them have come. It works once. */
final class Barrier
{
    private readonly string $file;

    public function __construct(private readonly int $parties)
    {
        $this->file = TempDir::create() . '/arrivals';
    }

    public function await(): void
    {
        file_put_contents($this->file, '.', FILE_APPEND);
        Clock::until(fn () => strlen(file_get_contents($this->file)) >= $this->parties, "all $this->parties to come");
    }
}
