<?php

declare(strict_types=1);

namespace DistLock\Tests\Support;

/** The least that a handler can be: sessions in files, with no lock. */
final class UnlockedSessions implements \SessionHandlerInterface
{
    public function __construct(private readonly string $directory)
    {
    }

    public function open(string $path, string $name): bool
    {
        return true;
    }

    public function close(): bool
    {
        return true;
    }

    public function read(string $id): string
    {
        return (string) @file_get_contents("$this->directory/$id");
    }

    public function write(string $id, string $data): bool
    {
        return file_put_contents("$this->directory/$id", $data) !== false;
    }

    public function destroy(string $id): bool
    {
        return unlink("$this->directory/$id");
    }

    public function gc(int $max_lifetime): int
    {
        return 0;
    }
}
