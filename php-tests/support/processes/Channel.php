<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** Values between two processes, one line each. */
final class Channel
{
    /**
     * @param resource $input
     * @param resource $output
     */
    public function __construct(public readonly mixed $input, private readonly mixed $output)
    {
    }

    public function send(mixed $value): void
    {
        @fwrite($this->output, base64_encode(serialize([$value])) . "\n");
    }

    /** Whether a value or the end comes within the time. */
    public function isReadable(float $within): bool
    {
        $deadline = Clock::now() + $within;
        do {
            [$streams, $none] = [[$this->input], null];
            $microseconds = (int) (1e6 * min(60, max(0, $deadline - Clock::now())));
            if (@stream_select($streams, $none, $none, intdiv($microseconds, 1000000), $microseconds % 1000000)) {
                return true;
            }
        } while (Clock::now() < $deadline);
        return false;
    }

    /** @return ?array{mixed} the next value, or null once the other side has closed */
    public function receive(float $within = INF): ?array
    {
        if (!$this->isReadable($within)) {
            throw new \RuntimeException("The other process said nothing for $within s");
        }
        $line = fgets($this->input);
        return $line === false ? null : unserialize(base64_decode($line));
    }

    public function close(): void
    {
        if (is_resource($this->output)) {
            fclose($this->output);
        }
    }
}
