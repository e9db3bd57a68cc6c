<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** A throwaway server with its own loopback port and directory. It is up once constructed. */
abstract class Server
{
    public readonly int $port;

    public readonly string $dir;

    protected Process $process;

    public function __construct()
    {
        $this->port = Port::reserve();
        $this->dir = TempDir::create();
        $this->prepare();
        $this->start();
    }

    /** Starts it again after kill(), on the same port and files. Returns once it answers. */
    public function start(): void
    {
        $log = ['file', "$this->dir/log", 'a'];
        $this->process = new Process($this->command(), [1 => $log, 2 => $log], user: $this->user());
        Cleanup::add($this->kill(...));
        Clock::until(
            fn () => $this->process->isRunning()
                ? $this->isReady()
                : throw new \RuntimeException(static::class . " did not start:\n" . $this->log()),
            static::class . ' to answer',
            3 * Clock::patience(),
        );
    }

    /** A crash: nothing is saved and no client is told. */
    public function kill(): void
    {
        $this->process->kill();
    }

    public function restart(): void
    {
        $this->kill();
        $this->start();
    }

    /** The kernel still accepts connections and requests; the server handles them after thaw(). */
    public function freeze(): void
    {
        $this->process->freeze();
    }

    public function thaw(): void
    {
        $this->process->thaw();
    }

    public function pid(): int
    {
        return $this->process->pid;
    }

    public function address(): string
    {
        return "127.0.0.1:$this->port";
    }

    public function log(): string
    {
        return file_get_contents("$this->dir/log");
    }

    /** @return list<string|int> a command that stays in the foreground */
    abstract protected function command(): array;

    /** Creates the files that the server needs, once. */
    protected function prepare(): void
    {
    }

    protected function isReady(): bool
    {
        return Port::connect($this->port) !== false;
    }

    /** The user to run as, if not ours. */
    protected function user(): ?string
    {
        return null;
    }

    /** @param list<string> $command */
    protected function runOrFail(array $command): void
    {
        [$status, $output] = Process::run($command, user: $this->user());
        if ($status !== 0) {
            throw new \RuntimeException("$command[0] failed:\n$output");
        }
    }
}
