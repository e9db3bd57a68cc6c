<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** A counter in a file that loses updates unless its users take turns. */
final class SharedCounter
{
    private readonly string $file;

    public function __construct()
    {
        $this->file = TempDir::create() . '/counter';
        file_put_contents($this->file, '0');
    }

    public function value(): int
    {
        return (int) file_get_contents($this->file);
    }

    public function increment(): void
    {
        $value = $this->value();
        usleep(500);
        file_put_contents($this->file, (string) ($value + 1));
    }

    /** Has several processes increment a new counter under the lock "counter", and returns its value. */
    public static function race(Backend $backend, int $processes, int $rounds): int
    {
        $counter = new self();
        $peers = array_map(fn () => new Peer(), range(1, $processes));
        foreach ($peers as $peer) {
            $peer->begin(function (PeerContext $context) use ($backend, $counter, $rounds): void {
                $lock = $backend->lock('counter');
                $context->hear();
                while ($rounds-- > 0) {
                    $lock->synchronized($counter->increment(...));
                }
            });
        }
        array_map(fn (Peer $peer) => $peer->tell('start'), $peers);
        array_map(fn (Peer $peer) => $peer->result(), $peers);
        return $counter->value();
    }
}
