<?php

declare(strict_types=1);

namespace DistLock\Console;

use DistLock\Holder;

/** What `status` and `list` say of a holder. */
final class HolderDetails
{
    /** @return array<string, string|int|float|null> */
    public static function of(?Holder $holder): array
    {
        return [
            'host' => $holder?->host,
            'pid' => $holder?->pid,
            'remaining' => is_finite($holder?->remaining ?? INF) ? round($holder->remaining, 3) : null,
            'held' => $holder?->held === null ? null : round($holder->held, 3),
            'waiters' => $holder?->waiters,
            'file' => $holder?->file,
            'line' => $holder?->line,
            'request' => $holder?->request,
            'token' => $holder?->token,
        ];
    }
}
