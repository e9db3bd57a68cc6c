<?php

declare(strict_types=1);

namespace DistLock\Bench\Report;

/** What a full run measures. A row with no target is there for interest. */
final class Targets
{
    private const LIBRARIES = ['symfony', 'laravel', 'malkusch'];

    /** Laravel has no Redlock and no advisory lock. */
    private const BUT_LARAVEL = ['symfony', 'malkusch'];

    /** @return array<string, list<Row>> by "scenario backend" */
    public static function all(): array
    {
        return self::redis() + self::redlock() + self::memcached() + self::local() + self::sql() + self::etcd();
    }

    /** @return array<string, list<Row>> */
    private static function redis(): array
    {
        $requests = [
            new Row('p50 ms', ['symfony', 'laravel']),
            new Row('p50 ms', ['symfony-persistent', 'laravel-persistent']),
            new Row('p50 ms', ['no-lock']),
            new Row('p50 ms', ['symfony'], ours: 'distlock-symfony'),
            new Row('p50 ms', ['laravel'], ours: 'distlock-laravel'),
        ];
        return [
            'contended64 redis' => [
                new Row('wait p99 ms', self::LIBRARIES, ratio: 0.07, isHeadline: true),
                new Row('sections/s', self::LIBRARIES, ratio: 0.98, isHeadline: true),
                new Row('sections/s', ['bare-hand-over']),
                new Row('sections/s', ['bare-queue']),
                new Row('wait p99 ms', ['bare-queue']),
                new Row('jain', self::LIBRARIES, limit: 0.99, isHeadline: true),
                new Row('requests/acq', self::LIBRARIES, limit: 2.3, isHeadline: true),
                new Row('commands/acq', self::LIBRARIES, limit: 15, isHeadline: true),
                new Row('overlaps', self::LIBRARIES, limit: 0),
                new Row('wait p50 ms', self::LIBRARIES),
                new Row('wait p99 ms', ['laravel-1ms', 'bare']),
                new Row('wait p99 ms', ['symfony'], ratio: 0.15, ours: 'distlock-symfony'),
                new Row('wait p99 ms', ['laravel'], ratio: 0.15, ours: 'distlock-laravel'),
            ],
            'contended16-delay redis' => [
                new Row('sections/s', self::LIBRARIES, ratio: 1.3, isHeadline: true),
                new Row('sections/s', ['bare-hand-over']),
                new Row('sections/s', ['bare-queue']),
                new Row('jain', self::LIBRARIES, limit: 0.99),
                new Row('wait p99 ms', self::LIBRARIES),
            ],
            'handoff redis' => [
                new Row('p50 ms', self::LIBRARIES, ratio: 0.02, isHeadline: true),
                new Row('p50 ms', ['bare']),
                new Row('p50 ms', ['bare-hand-over']),
                new Row('p50 ms', ['bare-queue']),
            ],
            'uncontended redis' => [
                new Row('requests/cycle', self::LIBRARIES, limit: 2),
                new Row('cycles/s', self::LIBRARIES, ratio: 0.95),
                new Row('cycles/s', ['floor'], ratio: 0.8),
                new Row('cycles/s', ['symfony'], ratio: 1, ours: 'distlock-symfony'),
                new Row('cycles/s', ['laravel'], ratio: 0.9, ours: 'distlock-laravel', isHeadline: true),
            ],
            'pinned redis' => [
                new Row('cycles/s', self::LIBRARIES, ratio: 1, isHeadline: true),
                new Row('cycles/s', ['bare'], ratio: 1, isHeadline: true),
                new Row('cycles/s', ['floor']),
            ],
            'instructions redis' => [new Row('instructions/cycle', limit: 12_000, isHeadline: true)],
            'fpm redis' => $requests,
            'fpm-tls redis' => $requests,
            'readers64 redis' => [
                new Row('wait p99 ms', ['symfony'], ratio: 0.25),
                new Row('sections/s', ['symfony']),
            ],
            'permits64 redis' => [
                new Row('wait p99 ms', ['symfony'], ratio: 0.25),
                new Row('wait p99 ms', ['symfony-1ms']),
                new Row('sections/s', ['symfony', 'symfony-1ms'], ratio: 0.95, isHeadline: true),
            ],
            'release redis' => [new Row('release p50 ms', ['distlock-5'], ratio: 1.25, ours: 'distlock-500')],
            'waiting redis' => [new Row('CPU %', self::LIBRARIES, limit: 0.5)],
            'listener redis' => [new Row('µs/cycle', ['distlock'], ours: 'distlock-listener')],
        ];
    }

    /** @return array<string, list<Row>> */
    private static function redlock(): array
    {
        return [
            'delay redlock' => [
                new Row('p50 ms', self::BUT_LARAVEL, ratio: 0.25),
                new Row('p50 ms', ['bare-fanout']),
            ],
            'frozen2 redlock' => [new Row('p50 ms', self::BUT_LARAVEL, ratio: 0.01)],
            'contended64 redlock' => [
                new Row('sections/s', self::BUT_LARAVEL, ratio: 1),
                new Row('wait p99 ms', self::BUT_LARAVEL, ratio: 0.333),
                new Row('overlaps', self::BUT_LARAVEL, limit: 0),
            ],
            'uncontended redlock' => [new Row('cycles/s', self::BUT_LARAVEL)],
        ];
    }

    /** @return array<string, list<Row>> */
    private static function memcached(): array
    {
        $contended = [
            new Row('wait p99 ms', self::LIBRARIES, ratio: 0.2),
            new Row('jain', self::LIBRARIES, limit: 0.95),
            new Row('sections/s', self::LIBRARIES, ratio: 0.7),
        ];
        return [
            'uncontended memcached' => [
                new Row('cycles/s', ['symfony', 'laravel', 'bare'], ratio: 1.3),
                // Its release checks no owner.
                new Row('cycles/s', ['malkusch']),
            ],
            'contended64 memcached' => $contended,
            'machines64 memcached' => $contended,
        ];
    }

    /** @return array<string, list<Row>> */
    private static function local(): array
    {
        return [
            'uncontended local' => [
                new Row('cycles/s', [...self::LIBRARIES, 'bare'], ratio: 1.5),
                new Row('cycles/s', ['bare'], ratio: 8, ours: 'distlock-memory'),
                new Row('cycles/s', ['malkusch-sem'], ours: 'distlock-memory'),
            ],
            'overhead local' => [new Row('µs/cycle', ['object'], ratio: 8, ours: 'distlock-memory', isHeadline: true)],
            'new-keys local' => [
                new Row('µs/cycle', ['bare'], ratio: 4),
                new Row('µs/cycle', ['distlock-10000'], ratio: 1.25, ours: 'distlock-100000'),
            ],
            'exits local' => [
                new Row('attempts', ['distlock-50'], ratio: 1.25, ours: 'distlock-500'),
                new Row('attempts', ['distlock-memory-50'], ratio: 1.25, ours: 'distlock-memory-500'),
            ],
            'sharers local' => array_map(
                fn (string $case): Row => new Row('µs/cycle', ["$case-10"], ours: "$case-100"),
                ['distlock-readers', 'distlock-permits', 'distlock-memory-readers', 'distlock-memory-permits'],
            ),
            'contended64 local' => [
                new Row('wait p99 ms', ['symfony', 'bare']),
                new Row('wait p99 ms', ['symfony', 'bare'], ours: 'distlock-memory'),
            ],
            'waiting local' => [
                new Row('CPU %', ['bare'], limit: 0.5),
                new Row('CPU %', ['bare'], limit: 0.5, ours: 'distlock-memory'),
            ],
            'listener local' => [new Row('µs/cycle', ['distlock-memory'], ours: 'distlock-memory-listener')],
            'footprint local' => [new Row('added KiB', limit: 1024)],
        ];
    }

    /** @return array<string, list<Row>> */
    private static function sql(): array
    {
        return [
            'uncontended mysql' => [
                new Row('requests/cycle', ['malkusch'], limit: 2),
                new Row('cycles/s', ['malkusch'], ratio: 0.95, isHeadline: true),
                new Row('cycles/s', ['symfony'], ratio: 1, ours: 'distlock-table'),
                new Row('cycles/s', ['laravel'], ours: 'distlock-table'),
                new Row('requests/cycle', ['symfony', 'laravel'], ours: 'distlock-table'),
            ],
            'uncontended postgres' => [
                new Row('cycles/s', ['symfony']),
                new Row('cycles/s', ['malkusch', 'bare']),
                new Row('cycles/s', ['symfony-table'], ratio: 1.5, ours: 'distlock-table'),
                new Row('cycles/s', ['laravel'], ours: 'distlock-table'),
            ],
            'contended64 mysql' => self::crowdedTable(['symfony', 'laravel']),
            'contended64 postgres' => self::crowdedTable(['symfony-table', 'laravel']),
        ];
    }

    /**
     * @param list<string> $tables
     * @return list<Row>
     */
    private static function crowdedTable(array $tables): array
    {
        return [
            new Row('wait p99 ms', $tables, ratio: 0.25, ours: 'distlock-table'),
            new Row('sections/s', $tables, ratio: 1, ours: 'distlock-table'),
            new Row('jain', $tables, limit: 0.95, ours: 'distlock-table'),
            new Row('overlaps', $tables, limit: 0, ours: 'distlock-table'),
        ];
    }

    /** @return array<string, list<Row>> */
    private static function etcd(): array
    {
        return [
            'uncontended etcd' => [new Row('cycles/s', ['lock-service'], ratio: 1)],
            'contended64 etcd' => [
                new Row('sections/s', ['lock-service'], ratio: 0.9, isHeadline: true),
                new Row('overlaps', ['lock-service'], limit: 0),
            ],
        ];
    }
}
