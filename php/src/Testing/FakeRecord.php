<?php

declare(strict_types=1);

namespace DistLock\Testing;

/**
 * What once() has left on a key: a result, a run that has not finished, or both.
 *
 * @internal
 */
final class FakeRecord
{
    /**
     * @param ?string $result serialized
     * @param ?FakeHold $runner the hold of the unfinished run
     * @param float $conflictsUntil until when even an interrupted run conflicts with another fingerprint
     */
    public function __construct(
        public readonly ?string $fingerprint = null,
        public readonly ?string $result = null,
        public readonly float $freshUntil = -INF,
        public readonly float $staleUntil = -INF,
        public readonly ?FakeHold $runner = null,
        public readonly float $conflictsUntil = -INF,
    ) {
    }

    public function withRun(FakeHold $runner, ?string $fingerprint, float $conflictsUntil): self
    {
        return new self($fingerprint, $this->result, $this->freshUntil, $this->staleUntil, $runner, $conflictsUntil);
    }
}
