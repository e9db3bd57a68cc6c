<?php

declare(strict_types=1);

namespace DistLock\Bench\Scenario;

use DistLock\Bench\Deployment;

final class Scenarios
{
    /** @return array<string, array{Scenario, list<string>}> by name, each with the backends that it runs on */
    public static function all(): array
    {
        $any = Deployment::BACKENDS;
        return [
            'uncontended' => [new Uncontended(), $any],
            'pinned' => [new Pinned(), ['redis']],
            'instructions' => [new Instructions(), ['redis']],
            'fpm' => [new Requests(), ['redis']],
            'fpm-tls' => [new Requests(tls: true), ['redis']],
            'listener' => [new Listener(), $any],
            'contended8' => [new Contended(new Crowd(8)), $any],
            'contended8-think' => [new Contended(new Crowd(8, think: 0.005)), $any],
            'contended16-delay' => [new Contended(new Crowd(16, think: 0.005), delay: 0.001), ['redis']],
            'contended64' => [new Contended(new Crowd(64)), $any],
            'contended64-think' => [new Contended(new Crowd(64, think: 0.005)), $any],
            'machines64' => [new Contended(new Crowd(64, machines: 4)), ['memcached']],
            'readers64' => [new Contended(new Crowd(64, readShare: 0.9)), ['redis']],
            'permits64' => [new Contended(new Crowd(64, permits: 4)), ['redis']],
            'release' => [new Release(), ['redis']],
            'handoff' => [new Handoff(), $any],
            'waiting' => [new Waiting(), $any],
            'delay' => [new Degraded(delay: 0.001), $any],
            'frozen1' => [new Degraded(frozen: 1), ['redlock']],
            'frozen2' => [new Degraded(frozen: 2), ['redlock']],
            'overhead' => [new Overhead(), ['local']],
            'new-keys' => [new NewKeys(), ['local']],
            'exits' => [new Exits(), ['local']],
            'sharers' => [new Sharers(), ['local']],
            'footprint' => [new Footprint(), ['local']],
        ];
    }
}
