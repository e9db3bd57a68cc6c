<?php

declare(strict_types=1);

namespace DistLock\Console\Top;

use DistLock\Activity;
use DistLock\Console\Text;
use DistLock\Support\SessionIds;
use Symfony\Component\Console\Helper\Helper;

/** Lays out the keys as lines of text. Without a size, nothing is left out. */
final class Screen
{
    /** How many holders, and how many waiters, of one key a terminal shows. */
    private const ROWS_PER_STATE = 4;

    private const ROW = '  %-7s %7s %7s  ';

    private const BOLD = '1';

    private const RED = '1;31';

    public function __construct(
        private readonly ?int $width = null,
        private readonly ?int $height = null,
        private readonly bool $hasColor = false,
    ) {
    }

    /**
     * @param list<KeyActivity> $keys
     * @return list<string>
     */
    public function lines(array $keys): array
    {
        if ($keys === []) {
            $whose = function_exists('posix_geteuid') && posix_geteuid() === 0 ? '' : ' by this user';
            $path = Text::printable(ini_get('distlock.path') ?: 'the default directory');
            return ["No lock is held or awaited$whose (looked in $path)."];
        }
        $holds = array_merge(...array_column($keys, 'holders'));
        $waits = array_merge(...array_column($keys, 'waiters'));
        $requestWidth = max(7, ...array_map(
            fn (Activity $activity): int => Helper::width($this->request($activity)),
            [...$holds, ...$waits],
        ));
        $time = date('H:i:s T');
        $lines = [
            sprintf('%s  keys: %d  holding: %d  waiting: %d', $time, count($keys), count($holds), count($waits)),
            '',
            sprintf(self::ROW, 'STATE', 'AGE', 'PID') . str_pad('REQUEST', $requestWidth) . '  PLACE',
        ];
        foreach ($keys as $index => $key) {
            $block = [
                $this->title($key),
                ...$this->rows($key->holders, $requestWidth),
                ...$this->rows($key->waiters, $requestWidth),
            ];
            if ($this->height !== null && $index > 0 && count($lines) + count($block) >= $this->height) {
                $lines[] = 'and ' . (count($keys) - $index) . ' more; --once prints all';
                break;
            }
            array_push($lines, ...$block);
        }
        return array_slice($lines, 0, $this->height);
    }

    private function title(KeyActivity $key): string
    {
        $notes = array_filter([
            $key->waiters === [] ? null : count($key->waiters) . ' waiting',
            $key->holders === [] ? 'no holder here' : null,
            Text::printable(str_contains($key->server, '://') ? $key->server : "$key->backend://$key->server"),
        ]);
        return ($key->isInCycle ? $this->styled('CYCLE', self::RED) . ' ' : '')
            . $this->styled(Text::printable(SessionIds::hideInName($key->key)), self::BOLD)
            . '  (' . implode(', ', $notes) . ')';
    }

    /**
     * @param list<Activity> $activities of one state
     * @return list<string>
     */
    private function rows(array $activities, int $requestWidth): array
    {
        $shown = array_slice($activities, 0, $this->height === null ? null : self::ROWS_PER_STATE);
        $rows = array_map(fn (Activity $activity): string => $this->row($activity, $requestWidth), $shown);
        $more = count($activities) - count($shown);
        return $more === 0 ? $rows : [...$rows, "  and $more more {$shown[0]->state}"];
    }

    private function row(Activity $activity, int $requestWidth): string
    {
        $request = $this->request($activity);
        $start = sprintf(self::ROW, $activity->state, Text::duration($activity->seconds), $activity->pid)
            . $request . str_repeat(' ', $requestWidth - Helper::width($request) + 2);
        $place = Text::printable(Text::place($activity->file, $activity->line));
        return $start . ($this->width === null ? $place : self::ending($place, $this->width - Helper::width($start)));
    }

    private function request(Activity $activity): string
    {
        $request = Text::printable($activity->request ?? '-');
        return $this->width === null ? $request : self::ending($request, intdiv($this->width, 3) - 2);
    }

    private function styled(string $text, string $style): string
    {
        return $this->hasColor ? "\e[{$style}m$text\e[0m" : $text;
    }

    /** As much of the end as fits, since that is what tells paths apart. */
    private static function ending(string $text, int $room): string
    {
        $kept = max(5, $room - 3);
        return preg_replace("/^.{4,}(.{{$kept}})$/u", '...$1', $text);
    }
}
