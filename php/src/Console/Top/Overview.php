<?php

declare(strict_types=1);

namespace DistLock\Console\Top;

use DistLock\Activity;

/** Groups holds and waits by key, and finds the keys whose holders wait for each other. */
final class Overview
{
    /**
     * @param list<Activity> $activities the oldest first
     * @return list<KeyActivity> those whose key starts with $prefix, the worst first
     */
    public static function of(array $activities, string $prefix): array
    {
        $keys = $awaitedBy = [];
        foreach ($activities as $activity) {
            $id = "$activity->backend\0$activity->server\0$activity->key";
            $key = $keys[$id] ??= new KeyActivity($activity->key, $activity->backend, $activity->server);
            if ($activity->state === 'holding') {
                $key->holders[] = $activity;
            } else {
                $key->waiters[] = $activity;
                $awaitedBy[$activity->owner][$id] = true;
            }
        }
        $blockers = [];
        foreach ($keys as $id => $key) {
            foreach ($key->holders as $holder) {
                $blockers[$id] = ($blockers[$id] ?? []) + ($awaitedBy[$holder->owner] ?? []);
            }
            // A reader that promotes, or a holder that wants a second permit, waits for others and not for itself.
            unset($blockers[$id][$id]);
        }
        foreach ($keys as $id => $key) {
            $key->isInCycle = $key->waiters !== [] && self::leadsBack($id, $blockers);
        }
        $shown = array_filter($keys, fn (KeyActivity $key): bool => str_starts_with($key->key, $prefix));
        $severities = array_map(fn (KeyActivity $key): array => $key->severity(), $shown);
        arsort($severities);
        return array_values(array_replace($severities, $shown));
    }

    /** @param array<string, array<string, true>> $blockers for each key, the keys that its holders wait for */
    private static function leadsBack(string $start, array $blockers): bool
    {
        for ($reached = [], $pending = [$start]; $pending !== [] && !isset($reached[$start]);) {
            $new = array_diff_key($blockers[array_pop($pending)] ?? [], $reached);
            $reached += $new;
            array_push($pending, ...array_keys($new));
        }
        return isset($reached[$start]);
    }
}
