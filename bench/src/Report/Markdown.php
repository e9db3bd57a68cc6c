<?php

declare(strict_types=1);

namespace DistLock\Bench\Report;

final class Markdown
{
    /** @param list<array<string, mixed>> $rows lists of samples in them are left out */
    public static function table(array $rows): string
    {
        $columns = array_keys(array_filter(array_replace(...$rows), fn (mixed $value): bool => !is_array($value)));
        $line = fn (array $cells): string => '| ' . implode(' | ', $cells) . " |\n";
        $text = $line($columns) . str_repeat('|---', count($columns)) . "|\n";
        foreach ($rows as $row) {
            $text .= $line(array_map(fn (string $column): string => self::cell($row[$column] ?? null), $columns));
        }
        return $text;
    }

    /** @param list<array<string, mixed>> $verdicts from Row::judge(), each with its scenario */
    public static function summary(array $verdicts): string
    {
        return self::table(array_map(fn (array $verdict): array => [
            'scenario' => $verdict['scenario'],
            'figure' => $verdict['figure'],
            'ours' => self::figures([$verdict['contender'] => $verdict['ours']], $verdict['faults']),
            'peers' => self::figures($verdict['peers'], $verdict['faults']) ?: null,
            'ratio' => $verdict['ratio'] === null ? null : self::cell($verdict['ratio']) . '×',
            'target' => $verdict['target'],
            'met' => $verdict['met'] === null ? null : ($verdict['met'] ? 'yes' : '**no**'),
        ], $verdicts));
    }

    /** Fractions get three significant digits. */
    public static function cell(string|int|float|null $value): string
    {
        if (!is_float($value)) {
            return (string) ($value ?? '-');
        }
        return number_format($value, $value === 0.0 ? 0 : max(0, 2 - (int) floor(log10(abs($value)))));
    }

    /**
     * @param array<string, int|float|null> $figures by contender
     * @param array<string, array<string, int>> $faults by contender
     */
    private static function figures(array $figures, array $faults): string
    {
        $parts = [];
        foreach ($figures as $name => $figure) {
            $parts[$name] = "$name " . self::cell($figure);
            foreach ($faults[$name] ?? [] as $kind => $count) {
                $parts[$name] .= " ($count $kind)";
            }
        }
        return implode('; ', $parts);
    }
}
