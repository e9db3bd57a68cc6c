<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** A Peer's own side. Steps keep whatever they like in its properties. */
final class PeerContext extends \stdClass
{
    public function __construct(private readonly Channel $channel)
    {
    }

    /** Gives a value to Peer::hear(). */
    public function tell(mixed $value = null): void
    {
        $this->channel->send(['told', $value]);
    }

    /** Waits for Peer::tell(). */
    public function hear(): mixed
    {
        return ($this->channel->receive() ?? exit)[0];
    }

    /** Whether hear() would return at once. */
    public function wasTold(): bool
    {
        return $this->channel->isReadable(0);
    }

    /** @return resource for stream_select(): readable when hear() would return at once */
    public function stream(): mixed
    {
        return $this->channel->input;
    }

    public function serve(): void
    {
        while ([$step] = $this->channel->receive()) {
            $this->channel->send(['began', null]);
            try {
                $this->channel->send(['returned', $step($this)]);
            } catch (\Throwable $error) {
                $this->channel->send(['threw', [$error::class, $error->getMessage()]]);
                unset($error);
            }
        }
    }
}
