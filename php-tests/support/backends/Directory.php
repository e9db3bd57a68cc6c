<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** Where a CacheLock keeps its files. The lock has to create it. */
final class Directory implements Store
{
    public readonly string $path;

    public function __construct(private readonly string $scheme = 'file')
    {
        $this->path = TempDir::create() . '/locks';
    }

    public function url(): string
    {
        return "$this->scheme://$this->path";
    }

    /** Deleting the directory would leave its holders' marks, so the path is made to lead to another one. */
    public function wipe(): void
    {
        $other = TempDir::create();
        do {
            TempDir::remove($this->path);
        } while (!@symlink($other, $this->path));
    }
}
