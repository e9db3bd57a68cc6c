<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** A child process. It ends with this process at the latest, on Linux even if this one is killed. */
final class Process
{
    /** Put before a command, it closes every inherited descriptor but the standard three. */
    public const CLOSING_DESCRIPTORS = [
        'bash', '-c', 'for n in $(ls /dev/fd); do ((n < 3)) || eval "exec $n>&-"; done; exec "$@"', 'bash',
    ];

    public readonly int $pid;

    /** @var array<int, resource> */
    public readonly array $pipes;

    /** @var resource */
    private mixed $handle;

    private ?int $status = null;

    private bool $frozen = false;

    /**
     * @param list<string|int> $command
     * @param array<int, mixed> $descriptors as for proc_open()
     * @param array<string, string> $environment added to ours
     * @param ?string $user to run as; needs root
     */
    public function __construct(array $command, array $descriptors = [], array $environment = [], ?string $user = null)
    {
        $wrapper = PHP_OS_FAMILY === 'Linux' ? ['setpriv', '--pdeathsig=KILL'] : [];
        if ($user !== null) {
            array_push($wrapper, "--reuid=$user", '--regid=' . posix_getpwnam($user)['gid'], '--clear-groups');
        }
        $this->handle = proc_open(
            [...$wrapper, ...$command],
            $descriptors + [0 => ['null']],
            $pipes,
            $user === null ? null : '/',
            $environment + getenv(),
        );
        $this->pipes = $pipes;
        $this->pid = $this->poll()['pid'];
        Cleanup::add($this->kill(...));
    }

    /**
     * Runs a command to its end.
     *
     * @param list<string|int> $command
     * @param array<string, string> $environment
     * @return array{int, string} exit status, and standard output with standard error
     */
    public static function run(array $command, array $environment = [], ?string $user = null): array
    {
        $process = new self($command, [1 => ['pipe', 'w'], 2 => ['redirect', 1]], $environment, $user);
        $output = stream_get_contents($process->pipes[1]);
        return [$process->wait(), $output];
    }

    public function isRunning(): bool
    {
        if ($this->status === null) {
            $this->poll();
        }
        return $this->status === null;
    }

    /** The exit status, or 128 plus the signal that ended it. */
    public function wait(?float $within = null): int
    {
        Clock::until(fn () => !$this->isRunning(), "the end of process $this->pid", $within);
        return $this->status;
    }

    public function signal(int $signal): void
    {
        if ($this->isRunning()) {
            posix_kill($this->pid, $signal);
        }
    }

    public function kill(): void
    {
        $this->signal(SIGKILL);
        $this->wait();
    }

    /** Returns once the process has stopped. */
    public function freeze(): void
    {
        if (!$this->frozen) {
            $this->signal(SIGSTOP);
            Clock::until(fn () => !$this->isRunning() || $this->frozen, "process $this->pid to stop");
        }
    }

    public function thaw(): void
    {
        $this->signal(SIGCONT);
        $this->frozen = false;
    }

    /** @return list<int> */
    public function children(): array
    {
        $children = [];
        foreach ($this->isRunning() ? glob('/proc/[0-9]*/stat') : [] as $file) {
            if (preg_match("/^(\\d+) .*\\) \\S $this->pid /s", (string) @file_get_contents($file), $match)) {
                $children[] = (int) $match[1];
            }
        }
        return $children;
    }

    /** @return array<string, mixed> */
    private function poll(): array
    {
        // The kernel reports an exit or a stop only once.
        $state = proc_get_status($this->handle);
        $this->frozen = $this->frozen || $state['stopped'];
        if (!$state['running']) {
            $this->status = $state['signaled'] ? 128 + $state['termsig'] : $state['exitcode'];
        }
        return $state;
    }
}
