<?php

declare(strict_types=1);

namespace DistLock\Harness;

/**
 * A second PHP process with the extension loaded, driven one step at a time.
 *
 * A step is a closure (see PortableClosure). It gets a PeerContext, which keeps values between
 * steps and talks back. Output that nobody asked for is printed at the end, and so fails a test.
 */
final class Peer
{
    public readonly Process $process;

    private readonly Channel $channel;

    private readonly string $outputFile;

    private int $outputRead = 0;

    /**
     * @param array<string, string|int> $ini
     * @param array<string, string> $environment
     */
    public function __construct(array $ini = [], array $environment = [])
    {
        $this->outputFile = TempDir::create() . '/output';
        Cleanup::add(fn () => print $this->output());
        $this->process = new Process(
            [...Php::command($ini), __DIR__ . '/peer-main.php'],
            [0 => ['pipe', 'r'], 1 => ['file', $this->outputFile, 'a'], 2 => ['redirect', 1], 3 => ['pipe', 'w']],
            $environment,
        );
        $this->channel = new Channel($this->process->pipes[3], $this->process->pipes[0]);
    }

    /** Runs a step and returns its value, or throws what it threw. */
    public function run(\Closure $step): mixed
    {
        $this->begin($step);
        return $this->result();
    }

    /** Returns once the step has started. */
    public function begin(\Closure $step): void
    {
        $this->channel->send(new PortableClosure($step));
        $this->receive('began');
    }

    public function result(?float $within = null): mixed
    {
        return $this->receive('returned', $within);
    }

    /** The next value that the running step gave to PeerContext::tell(). */
    public function hear(?float $within = null): mixed
    {
        return $this->receive('told', $within);
    }

    /** Gives a value to PeerContext::hear(). */
    public function tell(mixed $value = null): void
    {
        $this->channel->send($value);
    }

    /** Returns once the running step has found a lock busy and waits for it. Fails if the step ends instead. */
    public function awaitWait(): void
    {
        Clock::until(function (): bool {
            $this->staysBusy(0) || throw new \AssertionError('no wait, but ' . var_export($this->result(), true));
            return $this->isWaiting();
        }, "process {$this->process->pid} to wait for a lock");
    }

    public function isWaiting(): bool
    {
        $isOwnWait = fn (object $entry) => $entry->pid === $this->process->pid && $entry->state === 'waiting';
        return (bool) array_filter(\DistLock\activity(), $isOwnWait);
    }

    /** Whether the running step stays silent and unfinished for this long. */
    public function staysBusy(float $seconds): bool
    {
        return !$this->channel->isReadable($seconds);
    }

    /** Lets the script reach its end, and returns the exit status. */
    public function finish(): int
    {
        $this->channel->close();
        return $this->process->wait();
    }

    /** What it printed since the last call. */
    public function output(): string
    {
        $output = (string) @file_get_contents($this->outputFile, offset: $this->outputRead);
        $this->outputRead += strlen($output);
        return $output;
    }

    private function receive(string $expected, ?float $within = null): mixed
    {
        [[$kind, $value]] = $this->channel->receive($within ?? Clock::patience())
            ?? throw new \RuntimeException("The peer ended with status {$this->process->wait()}: {$this->output()}");
        if ($kind === 'threw') {
            [$class, $message] = $value;
            throw is_a($class, \Throwable::class, true) ? new $class($message) : new \Exception("$class: $message");
        }
        if ($kind !== $expected) {
            throw new \LogicException("Expected '$expected', but the peer $kind " . var_export($value, true));
        }
        return $value;
    }
}
