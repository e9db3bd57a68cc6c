<?php

declare(strict_types=1);

namespace DistLock\Bench\Report;

use DistLock\Bench\Contender\Catalog;

/** An SVG with one histogram of waits for each contender. It has no background, and only mid-tone colours. */
final class WaitChart
{
    private const TEXT = '#737d88';
    private const OURS = '#2f81f7';
    private const PEER = '#cc6d1f';

    /** The axis, a decade at a time. Waits beyond it count in its first or last bin. */
    private const TICKS = ['10 µs', '100 µs', '1 ms', '10 ms', '100 ms', '1 s', '10 s'];
    private const SHORTEST_MS = 0.01;
    private const BINS_PER_DECADE = 10;

    private const BIN_WIDTH = 9;
    private const ROW_HEIGHT = 46;
    private const BAR_HEIGHT = 38;
    private const LEFT = 145;
    private const TOP = 52;
    private const WIDTH = 800;

    /** @param array<string, array<string, mixed>> $results of a contended scenario, by contender */
    public static function draw(string $title, array $results): string
    {
        $results = array_filter($results, fn (array $figures): bool => !empty($figures['waits ms']));
        $bottom = self::TOP + count($results) * self::ROW_HEIGHT;
        $parts = [
            '<title>' . htmlspecialchars($title) . '</title>',
            self::text(0, 18, $title, 'font-size="16" font-weight="bold"'),
            self::text(self::WIDTH, self::TOP - 4, 'p99 wait', 'text-anchor="end"'),
            ...self::axis($bottom),
            self::text(0, $bottom + 44, 'A bar\'s height is the square root of its share of the waits.'
                . ' The line marks p99. Waits were cut off at about 1.6 s.', 'font-size="12"'),
        ];
        $baseline = self::TOP;
        foreach ($results as $name => $figures) {
            array_push($parts, ...self::row($name, $figures, $baseline += self::ROW_HEIGHT));
        }
        return sprintf(
            '<svg xmlns="http://www.w3.org/2000/svg" viewBox="-8 0 %1$d %2$d" width="%1$d" height="%2$d"'
            . ' font-family="sans-serif" font-size="13" fill="%3$s" role="img">' . "\n%4\$s\n</svg>\n",
            self::WIDTH + 16,
            $bottom + 54,
            self::TEXT,
            implode("\n", $parts),
        );
    }

    /** @return list<string> */
    private static function axis(int $bottom): array
    {
        $parts = [];
        foreach (self::TICKS as $decade => $label) {
            $x = self::LEFT + $decade * self::BINS_PER_DECADE * self::BIN_WIDTH;
            $parts[] = self::rectangle($x, self::TOP, 1, $bottom - self::TOP + 4, 'fill-opacity="0.3"');
            $parts[] = self::text($x, $bottom + 19, $label, 'text-anchor="middle"');
        }
        return $parts;
    }

    /**
     * @param array<string, mixed> $figures
     * @return list<string>
     */
    private static function row(string $name, array $figures, int $baseline): array
    {
        $fill = sprintf('fill="%s"', Catalog::isOurs($name) ? self::OURS : self::PEER);
        $bins = array_count_values(array_map(fn (float $ms): int => (int) self::bin($ms), $figures['waits ms']));
        ksort($bins);
        $parts = [self::rectangle(self::LEFT, $baseline, self::binCount() * self::BIN_WIDTH, 1, 'fill-opacity="0.3"')];
        foreach ($bins as $bin => $count) {
            $height = max(1, self::BAR_HEIGHT * sqrt($count / count($figures['waits ms'])));
            $x = self::LEFT + $bin * self::BIN_WIDTH;
            $parts[] = self::rectangle($x, $baseline - $height, self::BIN_WIDTH - 1, $height, $fill);
        }
        $p99 = $figures['wait p99 ms'];
        $x = self::LEFT + self::bin($p99) * self::BIN_WIDTH;
        return [
            ...$parts,
            self::rectangle($x - 1, $baseline - self::BAR_HEIGHT, 2, self::BAR_HEIGHT),
            self::text(0, $baseline - 8, $name, "$fill font-weight=\"bold\""),
            self::text(self::WIDTH, $baseline - 8, Markdown::cell($p99) . ' ms', "$fill text-anchor=\"end\""),
        ];
    }

    /** The position on the axis, in bins. */
    private static function bin(float $ms): float
    {
        return min(log10(max(1, $ms / self::SHORTEST_MS)) * self::BINS_PER_DECADE, self::binCount() - 1);
    }

    private static function binCount(): int
    {
        return (count(self::TICKS) - 1) * self::BINS_PER_DECADE;
    }

    private static function rectangle(float $x, float $y, float $width, float $height, string $style = ''): string
    {
        return sprintf('<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" %s/>', $x, $y, $width, $height, $style);
    }

    private static function text(int $x, int $y, string $text, string $style): string
    {
        return sprintf('<text x="%d" y="%d" %s>%s</text>', $x, $y, $style, htmlspecialchars($text));
    }
}
