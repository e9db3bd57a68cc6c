<?php

declare(strict_types=1);

namespace DistLock\Torture;

use DistLock\Harness\BackendTable;

final class Settings
{
    /** Each flaw that the checker must catch, and the backend that it applies to. */
    public const FLAWS = ['no-owner-check' => 'redis', 'two-of-five' => 'redlock', 'empty-restart' => 'redlock'];

    /** In a round of this many seconds no server forgets, since one grace period would fill half of it. */
    public const SHORT_ROUND = 5.0;

    private const NEVER_FORGET = ['file', 'memory', 'mysql-table', 'postgres-table', 'etcd'];

    private function __construct(
        public readonly string $backend,
        public readonly float $seconds,
        public readonly int $seed,
        public readonly ?string $flaw,
        public readonly int $threads,
        public readonly ?string $otherBuild,
        public readonly string $only,
    ) {
    }

    public function isShort(): bool
    {
        return $this->seconds <= self::SHORT_ROUND && $this->only === '';
    }

    /** Whether servers forget their locks in this run. The last release does not survive that. */
    public function hasKeepers(): bool
    {
        return !in_array($this->backend, self::NEVER_FORGET, true)
            && !$this->isShort()
            && $this->otherBuild === null
            && in_array($this->flaw, [null, 'empty-restart'], true);
    }

    /** @param list<string> $arguments */
    public static function fromArguments(array $arguments): self
    {
        $given = ['backend' => null, 'seconds' => '30', 'seed' => (string) random_int(1, 999999), 'break' => null];
        $given += ['threads' => '0', 'beside' => null, 'only' => ''];
        while (($argument = array_shift($arguments)) !== null) {
            [$name, $value] = explode('=', ltrim($argument, '-'), 2) + [1 => null];
            if (!str_starts_with($argument, '--') || !array_key_exists($name, $given)) {
                throw new \ValueError('unknown option ' . json_encode($argument, JSON_INVALID_UTF8_SUBSTITUTE));
            }
            $value ??= array_shift($arguments) ?? throw new \ValueError("--$name needs a value");
            $given[$name] = $name === 'beside' ? $value : strtolower(trim($value));
        }
        $flawed = $given['break'] === null ? null : self::FLAWS[$given['break']]
            ?? throw new \ValueError('--break must be one of ' . implode(', ', array_keys(self::FLAWS)));
        $backend = $given['backend'] ?? $flawed ?? throw new \ValueError('--backend is required');
        $backend = $backend === 'local' ? 'file' : $backend;
        BackendTable::row($backend);
        if ($flawed !== null && $flawed !== $backend) {
            throw new \ValueError("--break {$given['break']} needs --backend $flawed");
        }
        $seconds = filter_var($given['seconds'], FILTER_VALIDATE_FLOAT, ['options' => ['min_range' => 1]]);
        $seed = filter_var($given['seed'], FILTER_VALIDATE_INT);
        $range = ['options' => ['min_range' => 0, 'max_range' => 8]];
        $threads = filter_var($given['threads'], FILTER_VALIDATE_INT, $range);
        return new self(
            $backend,
            $seconds ?: throw new \ValueError('--seconds must be a number, 1 or more'),
            $seed === false ? throw new \ValueError('--seed must be a whole number') : $seed,
            $given['break'],
            $threads === false ? throw new \ValueError('--threads must be a whole number from 0 to 8') : $threads,
            $given['beside'] === null || is_file($given['beside'])
                ? $given['beside']
                : throw new \ValueError('--beside must be the path of an extension'),
            $given['break'] === 'empty-restart' ? 'crash with no data' : $given['only'],
        );
    }
}
