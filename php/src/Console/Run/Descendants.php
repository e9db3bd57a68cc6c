<?php

declare(strict_types=1);

namespace DistLock\Console\Run;

/**
 * Finds the processes of a job that have left its process group, as timeout(1) and setsid(1) do.
 * Without a readable /proc it finds none.
 */
final class Descendants
{
    /** @var array<int, true> only the job's processes can be in these sessions */
    private array $sessions;

    private readonly bool $hasProc;

    /** In the kernel's ticks. No process of the job is older. */
    private readonly int $startedAt;

    /** @param ?int $socket the inode of the descriptor that the job inherits */
    public function __construct(int $leader, private readonly ?int $socket)
    {
        $this->sessions = [$leader => true];
        // A /proc of another pid namespace would name the wrong processes.
        $this->hasProc = function_exists('scandir') && function_exists('file_get_contents')
            && (int) @file_get_contents('/proc/self/stat') === posix_getpid();
        $this->startedAt = $this->hasProc ? self::read($leader)[3] ?? 0 : 0;
    }

    /** For a job that may go on for long without them, since their ids can be used again. */
    public function forgetSessions(): void
    {
        $this->sessions = [];
    }

    /**
     * The live processes that are in the job's session or keep its descriptor, their descendants, and those that
     * share a session with one.
     *
     * @return ?array<int, int> process id => process group, or null if that cannot be known
     */
    public function find(): ?array
    {
        $others = $this->hasProc ? self::readAll() : [];
        if ($others === []) {
            return null;
        }
        foreach ($others as $pid => [, , $session, $startedAt]) {
            if (!isset($this->sessions[$session]) && $startedAt >= $this->startedAt && $this->keepsDescriptor($pid)) {
                $this->sessions[$session] = true;
            }
        }
        // A session that has emptied is forgotten, since its id can be used again.
        [$found, $sessions] = [[], []];
        do {
            $count = count($found);
            foreach ($others as $pid => [$parent, $group, $session]) {
                if (isset($found[$parent]) || isset($sessions[$session]) || isset($this->sessions[$session])) {
                    $found[$pid] = $group;
                    $sessions[$session] = true;
                }
            }
        } while (count($found) > $count);
        $this->sessions = $sessions;
        return $found;
    }

    private function keepsDescriptor(int $pid): bool
    {
        $numbers = function_exists('readlink') ? @scandir("/proc/$pid/fd") : false;
        $targets = array_map(static fn (string $number) => @readlink("/proc/$pid/fd/$number"), $numbers ?: []);
        return in_array("socket:[$this->socket]", $targets, true);
    }

    /** @return array<int, array{int, int, int, int}> the parent, group, session and start of each live process */
    private static function readAll(): array
    {
        $processes = [];
        foreach (preg_grep('/^\d+$/', @scandir('/proc') ?: []) as $pid) {
            $processes[(int) $pid] = self::read((int) $pid);
        }
        return array_filter($processes);
    }

    /** @return ?array{int, int, int, int} null unless the process is alive */
    private static function read(int $pid): ?array
    {
        // The name in parentheses may contain anything, and the last parenthesis ends it.
        $fields = explode(' ', (string) strrchr((string) @file_get_contents("/proc/$pid/stat"), ')'));
        // A zombie with several threads has only lost its first.
        return count($fields) > 20 && ($fields[1] !== 'Z' || $fields[18] > 1)
            ? [(int) $fields[2], (int) $fields[3], (int) $fields[4], (int) $fields[20]]
            : null;
    }
}
