<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** Checks what a lock promises with kernel locks of its own, across processes. */
final class Witness
{
    private readonly string $dir;

    public function __construct(private readonly int $permits = 1)
    {
        $this->dir = TempDir::create();
    }

    /** Runs $work inside, and fails if a holder that should exclude this one is inside too. */
    public function inside(bool $shared, callable $work): void
    {
        // One at a time looks for a seat, so a free one cannot be missed.
        $door = fopen("$this->dir/door", 'c');
        flock($door, LOCK_EX);
        for ($number = 0; $number < $this->permits; $number++) {
            $seat = fopen("$this->dir/seat-$number", 'c');
            if (flock($seat, ($shared ? LOCK_SH : LOCK_EX) | LOCK_NB)) {
                fclose($door);
                $work();
                return;
            }
        }
        throw new \AssertionError('too many holders');
    }

    /** Fails unless the fencing token is larger than all before it. */
    public function fence(int $token): void
    {
        Expect::true($token > (int) @file_get_contents("$this->dir/fence"), 'a rising fencing token');
        file_put_contents("$this->dir/fence", (string) $token);
    }
}
