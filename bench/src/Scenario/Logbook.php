<?php

declare(strict_types=1);

namespace DistLock\Bench\Scenario;

/** What forked workers did, in shared memory, so that it survives their being killed. */
final class Logbook
{
    /** More than fit into a round at 1 ms each. */
    public const TURNS = 4096;

    /** Ready, errors. */
    private const HEADER_BYTES = 2 * 8;

    /** Reads, asked, entered, left, released. */
    private const TURN_BYTES = 5 * 8;

    private const WORKER_BYTES = self::HEADER_BYTES + self::TURNS * self::TURN_BYTES;

    private readonly \Shmop $memory;

    public function __construct(private readonly int $workers)
    {
        $this->memory = shmop_open(0, 'c', 0600, $workers * self::WORKER_BYTES);
        // It goes when the last process detaches.
        shmop_delete($this->memory);
    }

    public function ready(int $worker): void
    {
        $this->write($worker * self::WORKER_BYTES, 1);
    }

    public function failed(int $worker, int $times): void
    {
        $this->write($worker * self::WORKER_BYTES + 8, $times);
    }

    public function asked(int $worker, int $turn, bool $reads, float $time): void
    {
        $this->write(self::offset($worker, $turn), (float) $reads, $time);
    }

    public function held(int $worker, int $turn, float $entered, float $left): void
    {
        $this->write(self::offset($worker, $turn) + 2 * 8, $entered, $left);
    }

    public function released(int $worker, int $turn, float $time): void
    {
        $this->write(self::offset($worker, $turn) + 4 * 8, $time);
    }

    public function isReady(int $worker): bool
    {
        return $this->read($worker * self::WORKER_BYTES, 8)[0] > 0;
    }

    public function errors(): int
    {
        return (int) array_sum(array_map(
            fn (int $worker): float => $this->read($worker * self::WORKER_BYTES + 8, 8)[0],
            range(0, $this->workers - 1),
        ));
    }

    /** @return list<Turn> */
    public function turns(): array
    {
        $turns = [];
        for ($worker = 0; $worker < $this->workers; $worker++) {
            for ($turn = 0; $turn < self::TURNS; $turn++) {
                $fields = $this->read(self::offset($worker, $turn), self::TURN_BYTES);
                if ($fields[1] === 0.0) {
                    break;
                }
                $turns[] = new Turn($worker, array_shift($fields) > 0, ...$fields);
            }
        }
        return $turns;
    }

    private static function offset(int $worker, int $turn): int
    {
        return $worker * self::WORKER_BYTES + self::HEADER_BYTES + $turn * self::TURN_BYTES;
    }

    private function write(int $offset, float ...$values): void
    {
        shmop_write($this->memory, pack('d*', ...$values), $offset);
    }

    /** @return list<float> */
    private function read(int $offset, int $bytes): array
    {
        return array_values(unpack('d*', shmop_read($this->memory, $offset, $bytes)));
    }
}
