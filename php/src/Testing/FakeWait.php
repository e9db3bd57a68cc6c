<?php

declare(strict_types=1);

namespace DistLock\Testing;

use DistLock\Support\Waits;

/**
 * How long one call may wait, on the fake's clock.
 *
 * @internal
 */
final class FakeWait
{
    /**
     * @param bool $isOpenEnded the caller set no limit, so a wait that cannot succeed is a deadlock
     * @param bool $mustSucceed running out throws, and does not return false
     */
    private function __construct(
        public readonly float $deadline,
        public readonly bool $isOpenEnded,
        public readonly bool $mustSucceed,
        public readonly bool $isTry = false,
    ) {
    }

    public static function once(): self
    {
        return new self(-INF, isOpenEnded: false, mustSucceed: false, isTry: true);
    }

    public static function of(FakeServer $server, ?float $wait, float $retryLimit, bool $mustSucceed = false): self
    {
        FakeOptions::check('wait', ($wait ?? 0) >= 0, 'be 0 or more seconds');
        $seconds = $wait ?? Waits::limit($retryLimit);
        return new self($server->after($seconds), ($wait ?? $retryLimit) === INF, $mustSucceed || $wait === null);
    }
}
