<?php

declare(strict_types=1);

namespace DistLock\Console\Run;

/** A process that ends the job when the supervisor cannot: because it was killed, stopped, or blocks on a server. */
final class Watchdog
{
    /** Seconds by which it lets the supervisor send TERM first. */
    private const LAG = 0.25;

    private Child $child;

    private bool $hasFired = false;

    public function __construct(private readonly Job $job, Deadline $deadline)
    {
        $this->child = $this->start($deadline);
    }

    /** Also replaces a watchdog that was stopped or killed. */
    public function update(Deadline $deadline): void
    {
        if ($this->child->hasStoppedOrEnded()) {
            $successor = $this->start($deadline);
            $this->dismiss();
            $this->child = $successor;
        }
        @fwrite($this->child->channel, pack('dd', $deadline->termAt, $deadline->killAt));
    }

    /** True once it has signalled the job. */
    public function hasFired(): bool
    {
        return $this->hasFired = $this->hasFired || @fgets($this->child->channel);
    }

    /** Returns hasFired(), which is final from here on. */
    public function dismiss(): bool
    {
        $this->child->kill();
        return $this->hasFired();
    }

    /** Its signals stay blocked: a service manager signals every process of a unit, and the job may take its time. */
    private function start(Deadline $deadline): Child
    {
        $child = Child::inNewSession(function (mixed $channel) use ($deadline): void {
            try {
                $this->watch($channel, $deadline);
            } finally {
                @fwrite($channel, "killed\n");
                $this->job->kill();
            }
        });
        stream_set_blocking($child->channel, false);
        return $child;
    }

    /**
     * Returns when it is time to kill, or the supervisor has died.
     *
     * @param resource $channel
     */
    private function watch(mixed $channel, Deadline $deadline): void
    {
        $hasTerminated = false;
        while (true) {
            $this->job->track();
            $termAt = min($deadline->termAt + self::LAG, ($deadline->termAt + $deadline->killAt) / 2);
            $left = min($hasTerminated ? INF : $termAt, $deadline->killAt) - Deadline::now();
            // Not stream_select(), which fails where a parent has left over a thousand descriptors open.
            stream_set_timeout($channel, 0, (int) (1e6 * max(0.001, min(60.0, $left))));
            $message = (string) @fread($channel, 16);
            if (strlen($message) === 16) {
                $deadline = new Deadline(...unpack('dtermAt/dkillAt', $message));
            } elseif (!stream_get_meta_data($channel)['timed_out'] || Deadline::now() >= $deadline->killAt) {
                return;
            } elseif (!$hasTerminated && Deadline::now() >= $termAt) {
                @fwrite($channel, "terminated\n");
                $this->job->terminate();
                $hasTerminated = true;
            }
        }
    }
}
