<?php

declare(strict_types=1);

namespace DistLock\Torture;

/** Decides whether a history keeps the promises. Each violation is a few lines of text. */
final class Checker
{
    /** Late writes that the fenced resource turned down. */
    public int $rejectedWrites = 0;

    /** Keepers' holds that lasted from before a forgetting until after its grace period. */
    public int $survivors = 0;

    public function __construct(private readonly History $history)
    {
    }

    /** @return list<string> */
    public function violations(): array
    {
        $violations = [];
        $this->rejectedWrites = $this->survivors = 0;
        foreach ($this->history->rowsByKey as $key => $rows) {
            $begins = array_map(fn (int $row) => $this->history->begins[$row], $rows);
            array_multisort($begins, SORT_NUMERIC, $rows, SORT_NUMERIC);
            $writes = $this->history->writes[$key] ?? [];
            $unbroken = $key === Jobs::FORCED ? $this->withoutForced($rows) : $rows;
            $checks = [$this->overlaps($unbroken), $this->fallingTokens($rows), $this->staleWrites($writes)];
            if (in_array($key, [...Keeper::KEYS, Keeper::SEMAPHORE], true)) {
                $checks[] = $this->unreclaimed($rows);
            }
            foreach ($checks as $check) {
                foreach ($check as $what => $evidence) {
                    $violations[] = implode("\n  ", [$what, ...array_map($this->history->describe(...), $evidence)]);
                }
            }
        }
        return $violations;
    }

    /**
     * @param list<int> $rows by their beginning
     * @return \Generator<int> those that no forceUnlock() can have hit
     */
    private function withoutForced(array $rows): \Generator
    {
        $forces = $this->history->forces;
        rsort($forces);
        $forcedUntil = 0;
        foreach ($rows as $row) {
            while ($forces && end($forces)[0] <= $this->history->end($row)) {
                $forcedUntil = max($forcedUntil, array_pop($forces)[1]);
            }
            // A hold can be broken between its grant and its first line, and is over a lease after that grant.
            if ($forcedUntil < $this->history->begins[$row] - 1e9 * Jobs::LEASE) {
                yield $row;
            }
        }
    }

    /**
     * @param iterable<int> $rows of one key, by their beginning
     * @return \Generator<string, list<int>>
     */
    private function overlaps(iterable $rows): \Generator
    {
        $active = [];
        foreach ($rows as $row) {
            [$begin, $end] = [$this->history->begins[$row], $this->history->end($row)];
            if ($end <= $begin) {
                continue;
            }
            $active = array_filter($active, fn (int $otherEnd) => $otherEnd > $begin) + [$row => $end];
            if (count($active) > 1 && !$this->canCoexist(array_keys($active))) {
                yield 'conflicting holds overlap' => array_keys($active);
            }
        }
    }

    /**
     * @param list<int> $rows
     * @return \Generator<string, list<int>>
     */
    private function unreclaimed(array $rows): \Generator
    {
        foreach ($this->history->forgettings as $forgetting) {
            foreach ($rows as $row) {
                [$end, $lostAt] = [$this->history->end($row), $this->history->losses[$row] ?? PHP_INT_MAX];
                if (!$forgetting->protects($this->history->worker($row), $end)) {
                    continue;
                }
                if ($lostAt > $forgetting->began && $lostAt < $forgetting->over) {
                    $after = ($lostAt - $forgetting->began) / 1e9;
                    yield sprintf('a live holder lost its lock %.3f s after a server forgot it', $after) => [$row];
                } elseif ($this->history->begins[$row] < $forgetting->began) {
                    $this->survivors += (int) ($end > $forgetting->back + 1e9 * Forgetting::GRACE);
                }
            }
        }
    }

    /** @param list<int> $rows */
    private function canCoexist(array $rows): bool
    {
        return match (array_unique(array_map(fn (int $row) => $this->history->modes[$row], $rows))) {
            ['shared'], ['attached'] => true,
            ['permit'] => count($rows) <= Jobs::PERMITS,
            default => false,
        };
    }

    /**
     * @param list<int> $rows of one key, by their beginning
     * @return \Generator<string, list<int>>
     */
    private function fallingTokens(array $rows): \Generator
    {
        $previous = null;
        foreach (array_filter($rows, fn (int $row) => isset($this->history->tokens[$row])) as $row) {
            if ($previous !== null && $this->history->tokens[$row] <= $this->history->tokens[$previous]) {
                yield 'a fencing token did not rise' => [$previous, $row];
            }
            $previous = $row;
        }
    }

    /**
     * Replays a resource that turns down any token below the highest that it has seen.
     *
     * @param list<int> $writes
     * @return \Generator<string, list<int>>
     */
    private function staleWrites(array $writes): \Generator
    {
        $accepted = null;
        foreach ($writes as $row) {
            if ($accepted !== null && $this->history->tokens[$row] < $this->history->tokens[$accepted]) {
                $this->rejectedWrites++;
                continue;
            }
            if ($accepted !== null && $this->history->begins[$row] < $this->history->begins[$accepted]) {
                yield 'the resource accepted a stale write' => [$accepted, $row];
            }
            $accepted = $row;
        }
    }
}
