<?php

declare(strict_types=1);

namespace DistLock\Testing;

use DistLock\BackendException;
use DistLock\DeadlockException;
use DistLock\Holder;
use DistLock\Lock;
use DistLock\LockException;
use DistLock\LostException;
use DistLock\OverloadedException;
use DistLock\TimeoutException;
use DistLock\UnsupportedException;

/** A lock of FakeLocks. It overrides every method of Lock, where they are described. */
final class FakeLock extends Lock
{
    private ?FakeEntry $entry = null;

    /** @var \WeakMap<object, FakeEntry> by Fiber: the hold that another Fiber broke under it */
    private \WeakMap $broken;

    /** @var \WeakMap<object, FakeEntry|false> by Fiber: the object's hold when its latest attempt ended */
    private \WeakMap $tried;

    private float $waited = 0.0;

    private int $attempts = 0;

    /** @internal */
    public function __construct(
        public readonly FakeServer $server,
        private readonly int $pid,
        public readonly FakeOptions $options,
    ) {
        [$this->broken, $this->tried] = [new \WeakMap(), new \WeakMap()];
        if ($options->onLost !== null) {
            $server->watch($this);
        }
    }

    public function __destruct()
    {
        if ($this->entry?->isAttached === false) {
            $this->entry->count = 1;
            $this->leaveOrWarn($this->entry);
        }
    }

    public function lock(?float $wait = null): bool
    {
        return $this->take($this->waitOf($wait)) && $this->keep(FakeCall::isTemporary($this));
    }

    public function tryLock(): bool
    {
        return $this->take(FakeWait::once()) && $this->keep(FakeCall::isTemporary($this));
    }

    public function lockShared(?float $wait = null): bool
    {
        $this->requireReaders('lockShared()');
        return $this->take($this->waitOf($wait), isShared: true) && $this->keep(FakeCall::isTemporary($this));
    }

    public function tryLockShared(): bool
    {
        $this->requireReaders('lockShared()');
        return $this->take(FakeWait::once(), isShared: true) && $this->keep(FakeCall::isTemporary($this));
    }

    public function promote(?float $wait = null): bool
    {
        $this->requireReaders('promote()');
        $limit = $this->waitOf($wait);
        $hold = $this->confirmed()->hold;
        $isAlone = !$hold->isShared || $this->await($limit, isShared: false, own: $hold);
        $this->confirmed();
        $hold->isShared = !$isAlone;
        return $isAlone || $this->runOut($limit);
    }

    public function demote(): bool
    {
        $this->requireReaders('demote()');
        $entry = $this->changeable();
        if ($entry !== null) {
            [$entry->hold->isShared, $entry->hold->fence] = [true, null];
        }
        return $entry !== null;
    }

    public function unlock(): bool
    {
        $entry = $this->entered();
        return $entry !== null && ($this->undo($entry) || ($entry->tell() && throw $this->lost($entry)));
    }

    public function synchronized(callable $work, ?float $wait = null): mixed
    {
        $this->take($this->waitOf($wait, mustSucceed: true));
        $entry = $this->entered() ?? throw $this->notHeld();
        try {
            $result = FakeCall::refuseGenerator($work($this));
            $this->announceLoss();
        } catch (\Throwable $thrown) {
            $this->leaveOrWarn($entry);
            throw $thrown;
        } finally {
            // This also runs when a suspended Fiber is destroyed.
            $wasCovered = isset($thrown) || $this->leave($entry);
        }
        return $wasCovered ? $result : throw $this->lost($entry)->setResult($result);
    }

    public function remember(callable $fetch, callable $build, ?float $wait = null): mixed
    {
        $this->waitOf($wait);
        $find = fn (): mixed => ($found = $fetch()) === false ? null : $found;
        return $find() ?? $this->synchronized(fn (): mixed => $find() ?? $build(), $wait);
    }

    public function once(
        callable $work,
        float $keep,
        ?float $wait = null,
        float $stale = 0.0,
        #[\SensitiveParameter] ?string $fingerprint = null,
        ?callable $recover = null,
        array $classes = [],
    ): mixed {
        $call = new FakeOnce($this, 'once()', $keep, $stale, $fingerprint, $classes);
        return $call->once($work, $recover, $this->waitOf($wait, mustSucceed: true));
    }

    public function forget(): bool
    {
        return (new FakeOnce($this, 'forget()'))->forget($this->waitOf(null));
    }

    public function onceState(): ?string
    {
        return (new FakeOnce($this, 'onceState()'))->state();
    }

    public function extend(?float $ttl = null): bool
    {
        $lease = FakeOptions::lease('ttl', $ttl ?? $this->options->ttl);
        $hold = $this->changeable()?->hold;
        if ($hold !== null) {
            $hold->expires = max($this->server->after($lease), $hold->floor);
        }
        return $hold !== null;
    }

    public function remaining(): ?float
    {
        $entry = $this->entered();
        return $this->timeLeft($entry?->isAttached ? $this->certain($entry) : $entry);
    }

    public function isHeld(): bool
    {
        $entry = $this->entered();
        $isHeld = $entry !== null && $this->certain($entry, askServer: true) !== null;
        $isHeld || $entry?->tell();
        return $isHeld;
    }

    public function assertHeld(): void
    {
        $this->confirmed(askServer: false);
    }

    public function features(): array
    {
        return ['lease', 'fence', 'readers', 'permits'];
    }

    public function isLocked(): bool
    {
        return $this->holder() !== null;
    }

    public function holder(): ?Holder
    {
        $this->reachServer();
        $hold = $this->server->holdsOf($this->options->name)[0] ?? null;
        return $hold === null ? null : new Holder(
            token: $hold->token,
            host: $hold->isTokenChosen ? null : (string) gethostname(),
            pid: $hold->isTokenChosen ? null : $hold->pid,
            remaining: $hold->expires === INF ? null : $this->server->until($hold->expires),
            key: $hold->name,
            held: $this->server->now() - $hold->began,
        );
    }

    public function forceUnlock(): bool
    {
        $this->reachServer();
        [$entry, $this->entry] = [$this->entry, null];
        unset($this->broken[$this->server->fiber()]);
        $entry && $this->server->unshare($entry);
        if ($entry?->isOfThisFiber() === false && !$entry->hasFiberEnded()) {
            $this->broken[$entry->fiber() ?? $this->server] = $entry;
        }
        $wasHeld = $this->server->break($this->options->name, $this->pid);
        $this->server->announceLosses();
        return $wasHeld;
    }

    public function fence(): int
    {
        $entry = $this->entered() ?? throw $this->notHeld();
        if ($entry->hold->isShared || $entry->hold->permits > 1) {
            throw new UnsupportedException("{$this->label()} has no fencing token: only an exclusive hold has one");
        }
        $this->confirmed(askServer: $entry->hold->fence === null);
        return $entry->hold->fence ??= $this->server->next();
    }

    public function detach(?float $ttl = null): string
    {
        $lease = FakeOptions::lease('ttl', $ttl ?? $this->options->ttl);
        $hold = $this->toPassOn(askServer: true);
        $hold->expires = max($this->server->after($lease), $hold->floor);
        [$this->entry, $hold->renewal, $hold->isOwned] = [null, null, false];
        return $this->tokenToPassOn($hold);
    }

    public function disown(): string
    {
        $hold = $this->toPassOn(askServer: false);
        [$hold->renewal, $hold->isOwned] = [null, false];
        $this->entry = new FakeEntry($hold, isAttached: true);
        return $this->tokenToPassOn($hold);
    }

    public function unlockByToken(#[\SensitiveParameter] string $token): bool
    {
        if ($this->entry !== null) {
            throw new LockException("this object already holds {$this->label()}; use unlock()");
        }
        return $this->takeOver($token, keepToken: true) && $this->undo($this->entry);
    }

    public function resume(#[\SensitiveParameter] string $token, bool $keepToken = false): bool
    {
        $isRefused = !$keepToken && $this->options->minHold === 0.0 && FakeCall::isTemporary($this);
        if ($this->takeOver($token, $keepToken || $isRefused)) {
            return $isRefused ? throw FakeCall::temporary() : true;
        }
        return FakeCall::discardsResult()
            && throw new LostException("{$this->label()} cannot be resumed: no hold has that token");
    }

    public function key(): string
    {
        return $this->options->key;
    }

    public function token(): ?string
    {
        return ($this->broken[$this->server->fiber()] ?? $this->entry)?->hold->token;
    }

    public function holdCount(): int
    {
        return ($this->broken[$this->server->fiber()] ?? $this->entry)->count ?? 0;
    }

    public function waited(): float
    {
        return $this->waited;
    }

    public function attempts(): int
    {
        return $this->attempts;
    }

    public function __debugInfo(): array
    {
        $hold = ['holdCount' => $this->holdCount(), 'remaining' => $this->timeLeft($this->entry)];
        return ['key' => $this->key(), 'backend' => 'fake'] + $hold;
    }

    /**
     * Null if the time ran out. The caller then owes a call to runOut().
     *
     * @internal
     */
    public function enter(FakeWait $wait, bool $isShared = false): ?FakeEntry
    {
        $entry = $this->entered();
        if ($entry?->isOfThisFiber()) {
            if ($entry->hold->isShared && !$isShared) {
                throw new LockException("{$this->label()} is held shared; use promote() to make it exclusive");
            }
            $this->confirmed(askServer: false)->count++;
            return $entry;
        }
        foreach ($this->options->reentrant && $this->entry === null ? $this->server->sharable() : [] as $hold) {
            $isSame = [$hold->name, $hold->pid, $hold->permits]
                === [$this->options->name, $this->pid, $this->options->permits];
            if ($isSame && current($hold->sharers)->isOfThisFiber()) {
                return $this->join($hold, $isShared);
            }
        }
        try {
            return $this->await($wait, $isShared) ? $this->begin($isShared, $this->options->token) : null;
        } finally {
            $this->tried[$this->server->fiber()] = $this->entry ?? false;
        }
    }

    /**
     * Undoes enter(), and returns whether the hold lasted. A release that fails only warns.
     *
     * @internal
     */
    public function leave(FakeEntry $entry, bool $keepsMinHold = true): bool
    {
        try {
            $isOwn = $entry === $this->entry || in_array($entry, iterator_to_array($this->broken, false), true);
            return $isOwn ? $this->undo($entry, $keepsMinHold) : !$entry->isLost;
        } catch (BackendException $failure) {
            trigger_error("could not release {$this->label()}: {$failure->getMessage()}", E_USER_WARNING);
            return true;
        }
    }

    /**
     * As leave(), where a loss cannot be thrown.
     *
     * @internal
     */
    public function leaveOrWarn(FakeEntry $entry): void
    {
        if (!$this->leave($entry) && $entry->tell()) {
            trigger_error($this->lost($entry)->getMessage(), E_USER_WARNING);
        }
    }

    /**
     * The hold that the calling Fiber's calls are about.
     *
     * @internal
     */
    public function entered(): ?FakeEntry
    {
        [$fiber, $entry] = [$this->server->fiber(), $this->entry];
        $hasTried = isset($this->tried[$fiber]);
        $isLeftBehind = $entry?->hasFiberEnded() && ($this->tried[$fiber] ?? null) !== $entry;
        return $this->broken[$fiber] ?? ($entry?->isOfThisFiber() || !$hasTried || $isLeftBehind ? $entry : null);
    }

    /**
     * Reports a wait that ran out.
     *
     * @internal
     */
    public function runOut(FakeWait $wait): bool
    {
        $isShed = $this->server->now() < $wait->deadline;
        $this->record($wait->isTry ? 'busy' : ($isShed && $this->options->maxWaiters !== null ? 'shed' : 'timeout'));
        $holder = $this->server->holdsOf($this->options->name)[0]->pid ?? null;
        $wait->isTry || $this->options->onTimeout?->__invoke($this);
        return ($wait->mustSucceed || FakeCall::discardsResult()) && throw ($isShed
            ? new OverloadedException("{$this->label()} is busy, and maxWaiters lets nobody wait for it")
            : new TimeoutException(sprintf('%s was not acquired in %.3f s', $this->label(), $this->waited)
                . ($holder === null ? '' : "; process $holder holds it")));
    }

    /**
     * Calls onLost, once, if the hold has ended.
     *
     * @internal
     */
    public function announceLoss(): void
    {
        foreach (array_filter([$this->entry, ...iterator_to_array($this->broken, false)]) as $entry) {
            if ($this->options->onLost === null || $entry->isOnLostCalled) {
                continue;
            }
            if (!$this->isBelieved($entry) || (!$entry->hold->isStored && !$this->server->isDown())) {
                $entry->isOnLostCalled = true;
                $this->noteLoss($entry);
                $entry->tell();
                ($this->options->onLost)($this);
            }
        }
    }

    /** True, unless the hold would end with the call that took it. */
    private function keep(bool $isTemporary): bool
    {
        return $isTemporary && $this->options->minHold === 0.0 ? throw FakeCall::temporary() : true;
    }

    private function timeLeft(?FakeEntry $entry): ?float
    {
        $until = $entry !== null && $this->isBelieved($entry) ? $entry->hold->certainUntil() : -INF;
        return $until === INF ? null : $this->server->until($until);
    }

    /** A chosen token cannot say what is left of minHold, so a generated one replaces it. */
    private function tokenToPassOn(FakeHold $hold): string
    {
        if ($hold->isTokenChosen && $hold->floor > $this->server->now()) {
            [$hold->token, $hold->isTokenChosen] = [$this->server->newToken(), false];
        }
        return $hold->token;
    }

    /** Undoes one lock(). False if the hold is lost. */
    private function undo(FakeEntry $entry, bool $keepsMinHold = true): bool
    {
        if ($entry->count > 1) {
            $entry->count--;
            return $this->certain($entry) !== null;
        }
        if ($entry === $this->entry) {
            return $this->release($entry, $keepsMinHold);
        }
        unset($this->broken[$entry->fiber() ?? $this->server]);
        $this->noteLoss($entry);
        return false;
    }

    private function takeOver(string $token, bool $keepToken): bool
    {
        FakeOptions::checkText('token', $token);
        if ($this->entry !== null) {
            throw new LockException("this object already holds {$this->label()}; unlock it before resume()");
        }
        $this->reachServer();
        foreach ($this->server->holdsOf($this->options->name) as $hold) {
            if ($hold->token !== $token) {
                continue;
            }
            FakeServer::checkPermits($hold, $this->options->permits);
            if ($keepToken) {
                $this->entry = new FakeEntry($hold, isAttached: true);
            } else {
                $this->server->remove($hold);
                // With the same token again, every taker would win.
                $successor = $this->options->token === $token ? null : $this->options->token;
                $next = $this->begin($hold->isShared, $successor)->hold;
                [$next->floor, $next->expires] = [max($next->floor, $hold->floor), max($next->expires, $hold->floor)];
            }
            return true;
        }
        return false;
    }

    private function take(FakeWait $wait, bool $isShared = false): bool
    {
        return $this->enter($wait, $isShared) !== null || $this->runOut($wait);
    }

    private function waitOf(?float $wait, bool $mustSucceed = false): FakeWait
    {
        return FakeWait::of($this->server, $wait, $this->options->retryLimit, $mustSucceed);
    }

    /** Moves the clock to when there is room, or to the deadline. Nobody else runs meanwhile, so only leases end. */
    private function await(FakeWait $wait, bool $isShared, ?FakeHold $own = null): bool
    {
        [$started, $this->attempts, $this->waited] = [$this->server->now(), 0, 0.0];
        $permits = $this->options->permits;
        while (true) {
            $this->attempts++;
            $this->reachServer();
            $rivals = $this->server->rivalsOf($this->options->name, $permits, $isShared);
            $rivals = array_filter($rivals, fn (FakeHold $rival): bool => $rival !== $own);
            $isInOtherFiber = $own === null && $this->entry !== null;
            if (count($rivals) < $permits && !$isInOtherFiber) {
                return true;
            }
            $ours = array_filter($rivals, fn (FakeHold $rival): bool => $rival->isOwned && $rival->pid === $this->pid);
            if ($wait->isOpenEnded && ($isInOtherFiber || count($ours) >= $permits)) {
                throw new DeadlockException(
                    "{$this->label()} is held by this thread through another object or fiber,"
                    . ' so this wait would never end',
                );
            }
            $maxWaiters = $this->options->maxWaiters ?? ini_get('distlock.max_waiters');
            if ($this->server->now() >= $wait->deadline || in_array($maxWaiters, [0, '0'], true)) {
                return false;
            }
            $ends = $isInOtherFiber ? [] : array_map(fn (FakeHold $rival): float => $rival->end(), $rivals);
            $next = min([$wait->deadline, ...$ends]);
            if ($next === INF) {
                throw new DeadlockException(
                    "{$this->label()} is held for good, and this wait has no limit, so it would never end;"
                    . ' give the call a wait, or occupy() the key for some seconds',
                );
            }
            $this->server->advance($this->server->until($next));
            $this->waited = round($this->server->now() - $started, 6);
        }
    }

    private function begin(bool $isShared, ?string $token): FakeEntry
    {
        [$server, $options] = [$this->server, $this->options];
        $expires = $server->after(max(min($options->ttl, $options->maxHold), $options->minHold));
        $hold = new FakeHold(
            $options->name,
            $token ?? $server->newToken(),
            $this->pid,
            $server->now(),
            $expires,
            $options->permits,
            $isShared,
        );
        $hold->renewal = $options->renew ? $options->ttl : null;
        $hold->ceiling = $server->after($options->maxHold);
        $hold->floor = $server->after($options->minHold);
        $hold->isOwned = true;
        $hold->isTokenChosen = $token !== null;
        $server->store($hold);
        $this->record('acquired');
        $this->entry = new FakeEntry($hold);
        $options->reentrant && $server->share($this->entry);
        return $this->entry;
    }

    private function join(FakeHold $hold, bool $isShared): FakeEntry
    {
        $entry = new FakeEntry($hold);
        if ($hold->isShared && !$isShared) {
            throw new LockException("{$this->label()} is held shared; use promote() to make it exclusive");
        }
        $this->isBelieved($entry) || throw $this->lost($entry);
        $this->server->share($entry);
        return $this->entry = $entry;
    }

    private function toPassOn(bool $askServer): FakeHold
    {
        $entry = $this->confirmed($askServer);
        if (count($entry->hold->sharers) > 1) {
            throw new LockException("{$this->label()} cannot be handed over while another object shares its hold");
        }
        $this->server->unshare($entry);
        return $entry->hold;
    }

    /** The hold ends here even if the server is down, where it then stays until its lease runs out. */
    private function release(FakeEntry $entry, bool $keepsMinHold): bool
    {
        $this->server->unshare($entry);
        if ($entry->hold->sharers !== []) {
            $this->entry = null;
            return $this->certain($entry) !== null;
        }
        $isBelieved = $this->isBelieved($entry);
        [$this->entry, $entry->hold->renewal, $entry->hold->isOwned] = [null, null, false];
        if ($isBelieved) {
            $this->reachServer();
        }
        if (!$isBelieved || !$entry->hold->isStored) {
            $this->noteLoss($entry);
            return false;
        }
        $keepsMinHold ? $this->server->release($entry->hold) : $this->server->remove($entry->hold);
        $this->record('released');
        return true;
    }

    /** Whether the hold is certain, as far as its holder can tell without the server. */
    private function isBelieved(FakeEntry $entry): bool
    {
        $this->server->catchUp();
        return !$entry->isLost && !$entry->hold->isKnownLost && $entry->hold->certainUntil() > $this->server->now();
    }

    /** Null if it is lost. Others may end an attached hold, so that is never certain without asking. */
    private function certain(FakeEntry $entry, bool $askServer = false): ?FakeEntry
    {
        $askServer = $askServer || $entry->isAttached;
        if ($this->isBelieved($entry)) {
            if ($askServer) {
                $this->reachServer();
            }
            if (!$askServer || $entry->hold->isStored) {
                return $entry;
            }
        }
        $this->noteLoss($entry);
        $this->announceLoss();
        return null;
    }

    private function confirmed(bool $askServer = true): FakeEntry
    {
        $entry = $this->entered() ?? throw $this->notHeld();
        return $this->certain($entry, $askServer) ?? throw $this->lost($entry);
    }

    /** Null if not held, or lost. Where nobody would read the false that follows, it throws. */
    private function changeable(): ?FakeEntry
    {
        try {
            return $this->confirmed();
        } catch (LostException $lost) {
            return FakeCall::discardsResult() ? throw $lost : null;
        }
    }

    private function noteLoss(FakeEntry $entry): void
    {
        if (!$entry->isLost) {
            $entry->isLost = true;
            $this->record('lost');
        }
    }

    private function reachServer(): void
    {
        if ($this->server->isDown()) {
            $this->record('error');
            throw new BackendException('fake://: the server is down until outage(false) is called');
        }
    }

    private function requireReaders(string $method): void
    {
        if ($this->options->permits > 1 || $this->options->minHold > 0) {
            $option = $this->options->permits > 1 ? 'permits' : 'minHold';
            throw new UnsupportedException("a lock with $option does not support $method");
        }
    }

    private function record(string $type): void
    {
        $this->server->record($this->pid, $type, $this->options->key);
    }

    private function label(): string
    {
        return "lock \"{$this->options->name}\"";
    }

    private function lost(FakeEntry $entry): LostException
    {
        $entry->tell();
        return new LostException("{$this->label()} was lost: its lease ran out, or fake:// no longer has it");
    }

    private function notHeld(): LostException
    {
        return new LostException("{$this->label()} is not held by this object");
    }

    private function __clone()
    {
    }
}
