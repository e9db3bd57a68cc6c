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

    /** @var array<int, int> as keys, the sessions of the adopter's children from before the job, as after `a & exec` */
    private readonly array $foreignSessions;

    /** One process of the latest search. While it lives, no other search is needed to know that there is one. */
    private ?int $witness = null;

    private string|false $adoptersChildren = false;

    /** @param ?int $adopter the process that becomes the parent of the job's orphans */
    public function __construct(int $leader, private readonly ?int $adopter)
    {
        $this->sessions = [$leader => true];
        // A /proc of another pid namespace would name the wrong processes.
        $this->hasProc = function_exists('scandir') && function_exists('file_get_contents')
            && (int) @file_get_contents('/proc/self/stat') === posix_getpid();
        $earlier = array_filter(
            $this->hasProc && $adopter !== null ? self::readAll() : [],
            static fn (array $process, int $pid): bool => $pid === $adopter || $process[0] === $adopter,
            ARRAY_FILTER_USE_BOTH,
        );
        $this->foreignSessions = array_diff_key(array_flip(array_column($earlier, 2)), $this->sessions);
    }

    /** Nothing ties an orphan to the job once the adopter has died, so this remembers the session of each new one. */
    public function noteOrphans(): void
    {
        $children = $this->hasProc && $this->adopter !== null
            ? @file_get_contents("/proc/$this->adopter/task/$this->adopter/children")
            : false;
        if ($children !== $this->adoptersChildren) {
            $this->adoptersChildren = $children;
            $this->find();
        }
    }

    /** Whether find() would find any. Null if that cannot be known. */
    public function exist(): ?bool
    {
        if ($this->witness !== null && isset($this->sessions[self::read($this->witness)[2] ?? -1])) {
            return true;
        }
        $found = $this->find();
        return $found === null ? null : $found !== [];
    }

    /**
     * The live processes in the job's session, its adopted orphans, their descendants, and those that share a
     * session with one.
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
        [$found, $sessions] = [[], []];
        do {
            $count = count($found);
            foreach ($others as $pid => [$parent, $group, $session]) {
                $isInSession = isset($sessions[$session]) || isset($this->sessions[$session]);
                $isOrphan = $parent === $this->adopter && !Child::isOwn($pid)
                    && !isset($this->foreignSessions[$session]);
                if (isset($found[$parent]) || $isInSession || $isOrphan) {
                    $found[$pid] = $group;
                    $sessions[$session] = true;
                }
            }
        } while (count($found) > $count);
        [$this->sessions, $this->witness] = [$sessions, array_key_first($found)];
        return $found;
    }

    /** @return array<int, array{int, int, int}> the parent, group and session of each live process */
    private static function readAll(): array
    {
        $processes = [];
        foreach (preg_grep('/^\d+$/', @scandir('/proc') ?: []) as $pid) {
            $processes[(int) $pid] = self::read((int) $pid);
        }
        return array_filter($processes);
    }

    /** @return ?array{int, int, int} null unless the process is alive */
    private static function read(int $pid): ?array
    {
        // The name in parentheses may contain anything, and the last parenthesis ends it.
        $fields = explode(' ', (string) strrchr((string) @file_get_contents("/proc/$pid/stat"), ')'));
        // A zombie with several threads has only lost its first.
        return count($fields) > 18 && ($fields[1] !== 'Z' || $fields[18] > 1)
            ? [(int) $fields[2], (int) $fields[3], (int) $fields[4]]
            : null;
    }
}
