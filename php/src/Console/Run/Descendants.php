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

    public function __construct(private readonly int $leader)
    {
        $this->sessions = [$leader => true];
        // A /proc of another pid namespace would name the wrong processes.
        $this->hasProc = function_exists('scandir') && function_exists('file_get_contents')
            && (int) @file_get_contents('/proc/self/stat') === posix_getpid();
    }

    /**
     * The live processes in the job's session, their descendants, and those that share a session with one.
     *
     * @return ?array<int, int> process id => process group, or null if that cannot be known
     */
    public function find(): ?array
    {
        $others = $this->hasProc ? self::readAll() : [];
        if ($others === []) {
            return null;
        }
        // A session that has emptied is forgotten, since its id can be used again.
        [$found, $sessions] = [[], [$this->leader => true]];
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

    /** @return array<int, array{int, int, int}> the parent, group and session of each live process */
    private static function readAll(): array
    {
        $processes = [];
        foreach (preg_grep('/^\d+$/', @scandir('/proc') ?: []) as $pid) {
            // The name in parentheses may contain anything, and the last parenthesis ends it.
            $fields = explode(' ', (string) strrchr((string) @file_get_contents("/proc/$pid/stat"), ')'));
            // A zombie with several threads has only lost its first.
            if (count($fields) > 18 && ($fields[1] !== 'Z' || $fields[18] > 1)) {
                $processes[(int) $pid] = [(int) $fields[2], (int) $fields[3], (int) $fields[4]];
            }
        }
        return $processes;
    }
}
