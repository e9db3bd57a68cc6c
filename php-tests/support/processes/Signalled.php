<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** Ends holders with a signal. A holder has only 0.1 s to cut its leases, which a busy machine may not give it. */
final class Signalled
{
    /** A lease that no test could wait out. */
    public const TTL = 3600;

    /**
     * Repeats a round until its process has ended before that time was up, or has done enough in it.
     *
     * @param \Closure(string): array{int, \Closure} $round gets a new key, and returns the holder's process id and
     *     what sends the signal
     * @param ?\Closure(string): bool $isCut gets the key, for a server whose last answer may come too late
     * @return string the key of the last round
     */
    public static function inTime(\Closure $round, ?\Closure $isCut = null): string
    {
        return Clock::until(function () use ($round, $isCut) {
            [$pid, $send] = $round($key = uniqid());
            $took = Clock::measure(function () use ($pid, $send) {
                $send();
                Clock::until(fn () => !SupervisedRun::isAlive($pid), "the end of process $pid");
            });
            return $took < 0.1 || ($isCut && $isCut($key)) ? $key : null;
        }, 'a holder that ends within 0.1 s');
    }

    /**
     * As inTime(), for a peer that has run $step with the key, and must die of the signal.
     *
     * @param \Closure(PeerContext, string): mixed $step calls tell() when it is ready for the signal, or returns
     */
    public static function peer(int $signal, \Closure $step, ?\Closure $isCut = null): string
    {
        $portable = serialize(new PortableClosure($step));
        $key = self::inTime(function (string $key) use ($signal, $portable, &$peer) {
            $peer = new Peer();
            $peer->begin(function (PeerContext $context) use ($portable, $key) {
                unserialize($portable)($context, $key);
                $context->tell();
                $context->hear();
            });
            $peer->hear();
            return [$peer->process->pid, fn () => $peer->process->signal($signal)];
        }, $isCut);
        Expect::same(128 + $signal, $peer->process->wait());
        return $key;
    }

    /** The seconds for which the server will keep the key. */
    public static function leaseOf(Backend $backend, string $key): float
    {
        $holder = $backend->lock($key)->holder();
        return $holder === null ? 0.0 : $holder->remaining ?? INF;
    }
}
