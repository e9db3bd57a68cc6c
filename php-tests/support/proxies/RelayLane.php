<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** One direction of a connection through a Relay. */
final class RelayLane
{
    /** The source has closed. */
    public bool $ended = false;

    /** Whatever comes from now on is thrown away. */
    public bool $silent = false;

    /** @var list<array{float, string}> due time and bytes; no bytes is the close */
    private array $queue = [];

    /**
     * @param resource $from
     * @param resource $to
     */
    public function __construct(public readonly mixed $from, public readonly mixed $to, public readonly bool $isReply)
    {
        stream_set_read_buffer($from, 0);
    }

    public function read(): string
    {
        $bytes = (string) @fread($this->from, 65536);
        $this->ended = $bytes === '';
        return $bytes;
    }

    public function enqueue(string $bytes, float $due): void
    {
        if (!$this->silent) {
            $this->queue[] = [$due, $bytes];
        }
    }

    /** Sends what is due, and returns the time until more is. */
    public function deliver(): float
    {
        while ($this->queue && $this->queue[0][0] <= Clock::now()) {
            $bytes = array_shift($this->queue)[1];
            $bytes === '' ? @stream_socket_shutdown($this->to, STREAM_SHUT_WR) : @fwrite($this->to, $bytes);
        }
        return $this->queue ? max(0.0, $this->queue[0][0] - Clock::now()) : INF;
    }

    public function queued(): int
    {
        return count($this->queue);
    }

    public function isFinished(): bool
    {
        return $this->ended && !$this->queue;
    }
}
