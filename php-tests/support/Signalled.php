<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** Ends holders with a signal. A holder has only 0.1 s to cut its leases, which a busy machine may not give it. */
final class Signalled
{
    /** A lease that no test could wait out. */
    public const TTL = 3600;

    /**
     * Repeats a round until its process has ended before that time was up.
     *
     * @param \Closure(string): array{int, \Closure} $round gets a new key, and returns the holder's process id and
     *     what sends the signal
     * @return string the key of the last round
     */
    public static function inTime(\Closure $round): string
    {
        return Clock::until(function () use ($round) {
            [$pid, $send] = $round($key = uniqid());
            $took = Clock::measure(function () use ($pid, $send) {
                $send();
                Clock::until(fn () => !SupervisedRun::isAlive($pid), "the end of process $pid");
            });
            return $took < 0.1 ? $key : null;
        }, 'a holder that ends within 0.1 s');
    }

    /**
     * As inTime(), for a peer that has run $step with the key, and must die of the signal.
     *
     * @param \Closure(PeerContext, string): mixed $step calls tell() when it is ready for the signal, or returns
     * @param array<string, string|int> $ini
     */
    public static function peer(int $signal, \Closure $step, array $ini = []): string
    {
        $portable = serialize(new PortableClosure($step));
        $key = self::inTime(function (string $key) use ($signal, $portable, $ini, &$peer) {
            $peer = new Peer($ini);
            $peer->begin(function (PeerContext $context) use ($portable, $key) {
                unserialize($portable)($context, $key);
                $context->tell();
                $context->hear();
            });
            $peer->hear();
            return [$peer->process->pid, fn () => $peer->process->signal($signal)];
        });
        Expect::same(128 + $signal, $peer->process->wait());
        return $key;
    }

    /** The seconds for which the server will keep the key. */
    public static function leaseOf(Backend $backend, string $key): float
    {
        return $backend->lock($key)->holder()?->remaining ?? 0.0;
    }
}
