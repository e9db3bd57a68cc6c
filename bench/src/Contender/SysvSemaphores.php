<?php

declare(strict_types=1);

namespace DistLock\Bench\Contender;

use DistLock\Harness\Cleanup;

/** System V semaphores outlive their processes, so each gets a marker file that has it removed at the end. */
final class SysvSemaphores
{
    /** @var array<string, int> */
    private array $ids = [];

    public function __construct(private readonly string $dir)
    {
        Cleanup::add(function (): void {
            foreach (glob("$this->dir/*.sem") as $marker) {
                sem_remove(sem_get(crc32($marker)));
            }
        });
    }

    public function get(string $key): \SysvSemaphore
    {
        return sem_get($this->ids[$key] ??= $this->mark($key));
    }

    private function mark(string $key): int
    {
        touch($marker = "$this->dir/$key.sem");
        return crc32($marker);
    }
}
