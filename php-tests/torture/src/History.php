<?php

declare(strict_types=1);

namespace DistLock\Torture;

/** What the workers' journals say, read as they grow. Times are nanoseconds; the arrays are by row. */
final class History
{
    public const HOLDS_PER_WORKER = 1_000_000_000;

    /** No fault keeps a request on its way for this many nanoseconds. */
    private const LONGEST_DELAY = 10_000_000_000;

    private const LINE = '/(begin|valid|end|lost|fence|write|force|progress) (\d+) (\d+)(?: (\d+) (\S+) (\S+))?$/';

    /** @var list<int> */
    public array $ids = [];

    /** @var list<int> */
    public array $begins = [];

    /** @var list<string> */
    public array $modes = [];

    /** @var array<string, list<int>> the rows of each key */
    public array $rowsByKey = [];

    /** @var array<string, list<int>> the rows that wrote to each key's resource, in order of arrival */
    public array $writes = [];

    /** @var array<int, int> by row */
    public array $tokens = [];

    /** @var array<int, int> when each worker last finished a job */
    public array $progress = [];

    /** @var array<int, array{int, int}> by id: from when to when a call of forceUnlock() could take effect */
    public array $forces = [];

    /** @var array<int, int> by row: when a keeper found its hold gone */
    public array $losses = [];

    /** @var list<Forgetting> */
    public array $forgettings = [];

    /** @var list<int> */
    private array $validUntil = [];

    /** @var list<int> */
    private array $ends = [];

    /** @var list<string> */
    private array $keys = [];

    /** @var array<int, int> by id */
    private array $rows = [];

    /** @var array<string, string> one copy of each word */
    private array $words = [];

    /** Every hold that had been given up by then is on record as ended. */
    private int $readAt = 0;

    private string $partial = '';

    /** @var resource */
    private mixed $file;

    public function __construct(public readonly string $path)
    {
        $this->file = fopen($path, 'c+e');
    }

    public function read(): void
    {
        $this->readAt = hrtime(true);
        fseek($this->file, 0, SEEK_CUR);
        $lines = explode("\n", $this->partial . stream_get_contents($this->file));
        $this->partial = array_pop($lines);
        foreach ($lines as $line) {
            // A kill can cut a line that crosses a page; the next line then follows it directly.
            if (preg_match(self::LINE, $line, $field)) {
                $this->record($field[1], (int) $field[2], (int) $field[3], array_slice($field, 4));
            }
        }
    }

    /** The end of the time in which the hold counted as valid, and was not excused. */
    public function end(int $row): int
    {
        $end = min($this->validUntil[$row], $this->ends[$row], $this->readAt);
        foreach ($this->forgettings as $forgetting) {
            $end = min($end, $forgetting->cutoff($this->worker($row), $this->modes[$row], $this->begins[$row], $end));
        }
        return $end;
    }

    public function worker(int $row): int
    {
        return intdiv($this->ids[$row], self::HOLDS_PER_WORKER);
    }

    public function describe(int $row): string
    {
        return sprintf(
            'worker %d held %s %s from %.6f to %.6f%s',
            $this->worker($row),
            $this->keys[$row],
            $this->modes[$row],
            $this->begins[$row] / 1e9,
            $this->end($row) / 1e9,
            isset($this->tokens[$row]) ? " with fencing token {$this->tokens[$row]}" : '',
        );
    }

    /** @param list<string> $rest */
    private function record(string $event, int $id, int $number, array $rest): void
    {
        $row = $this->rows[$id] ?? null;
        if ($event === 'progress') {
            $this->progress[$id] = $number;
        } elseif ($event === 'force') {
            $this->forces[$id] = [$number, $number + self::LONGEST_DELAY];
        } elseif (isset($this->forces[$id])) {
            $this->forces[$id][1] = $number;
        } elseif ($event === 'begin') {
            [$until, $key, $mode] = $rest;
            $this->rowsByKey[$key][] = $this->rows[$id] = count($this->ids);
            $this->ids[] = $id;
            $this->begins[] = $number;
            $this->validUntil[] = (int) $until;
            $this->ends[] = PHP_INT_MAX;
            $this->keys[] = $this->words[$key] ??= $key;
            $this->modes[] = $this->words[$mode] ??= $mode;
        } elseif ($row === null) {
            // A fatal error ended a hold whose start was not yet written.
            return;
        } elseif ($event === 'valid') {
            $this->validUntil[$row] = max($this->validUntil[$row], $number);
        } elseif ($event === 'end') {
            $this->ends[$row] = min($this->ends[$row], $number);
        } elseif ($event === 'lost') {
            $this->losses[$row] = $number;
        } elseif ($event === 'fence') {
            $this->tokens[$row] = $number;
        } elseif (isset($this->tokens[$row])) {
            $this->writes[$this->keys[$row]][] = $row;
        }
    }
}
