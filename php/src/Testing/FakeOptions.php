<?php

declare(strict_types=1);

namespace DistLock\Testing;

use DistLock\Support\Ini;
use DistLock\Support\Limits;
use DistLock\UnsupportedException;

/**
 * The key and the options of a fake lock, checked against the extension's limits.
 *
 * @internal
 */
final class FakeOptions
{
    /** The prefix and the key. */
    public readonly string $name;

    public readonly float $ttl;

    public readonly bool $renew;

    public readonly float $maxHold;

    public readonly float $minHold;

    /** The limit on a wait that is given none. */
    public readonly float $retryLimit;

    public readonly ?\Closure $onTimeout;

    public readonly ?\Closure $onLost;

    /** @param ?string $table is ignored, so that the options of a SQL server also fit the fake */
    public function __construct(
        public readonly string $key,
        ?float $ttl = null,
        ?bool $renew = null,
        ?float $maxHold = null,
        ?string $prefix = null,
        ?float $retryInterval = null,
        ?int $retryCount = null,
        ?callable $onTimeout = null,
        public readonly int $permits = 1,
        public readonly ?string $token = null,
        public readonly ?int $maxWaiters = null,
        ?callable $onLost = null,
        ?float $minHold = null,
        public readonly bool $reentrant = false,
        ?string $table = null,
    ) {
        $prefix ??= Ini::text('distlock.prefix') ?? 'lock:';
        self::checkText('key', $key);
        if ($prefix !== '') {
            self::checkText('prefix', $prefix);
        }
        $this->name = $prefix . $key;
        self::check('key', !str_contains($this->name, Limits::RESERVED), 'not contain "' . Limits::RESERVED . '"');
        if ($token !== null) {
            self::checkText('token', $token);
        }
        $retryInterval ??= 0.1;
        $isInterval = $retryInterval > 0 && $retryInterval <= Limits::LONGEST_SECONDS;
        self::check('retryInterval', $isInterval, 'be above 0 seconds and at most 10 years');
        self::check('retryCount', ($retryCount ?? 0) >= 0, 'be 0 or more');
        self::check('maxWaiters', ($maxWaiters ?? 0) >= 0, 'be 0 or more');
        self::check('permits', $permits >= 1 && $permits <= 10000, 'be between 1 and 10000');
        self::check('minHold', $minHold !== INF, 'be between 0.001 seconds and 10 years');
        $this->ttl = self::lease('ttl', $ttl ?? Ini::seconds('distlock.ttl') ?? 30.0);
        $this->renew = $renew ?? true;
        $this->maxHold = self::lease('maxHold', $maxHold ?? INF);
        $this->minHold = $minHold ? self::lease('minHold', $minHold) : 0.0;
        if ($minHold && $permits > 1) {
            throw new UnsupportedException('a lock with permits does not support minHold');
        }
        $this->retryLimit = $retryCount === null ? INF : $retryCount * $retryInterval;
        $this->onTimeout = $onTimeout === null ? null : $onTimeout(...);
        $this->onLost = $onLost === null ? null : $onLost(...);
    }

    public static function lease(string $parameter, float $seconds): float
    {
        $isLease = $seconds === INF || ($seconds >= 0.001 && $seconds <= Limits::LONGEST_SECONDS);
        self::check($parameter, $isLease, 'be between 0.001 seconds and 10 years, or INF');
        return $seconds;
    }

    public static function checkText(string $parameter, string $text): void
    {
        $rule = 'be 1 to 1024 bytes long, without the reserved marker "' . Limits::RESERVED . '"';
        self::check($parameter, Limits::fits($text), $rule);
    }

    public static function check(string $parameter, bool $isValid, string $rule): void
    {
        if (!$isValid) {
            throw new \ValueError("\$$parameter must $rule");
        }
    }
}
