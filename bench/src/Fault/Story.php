<?php

declare(strict_types=1);

namespace DistLock\Bench\Fault;

use DistLock\Bench\{Child, Deployment};
use DistLock\Bench\Contender\{Clients, Cycle};
use DistLock\Harness\{Clock, EtcdClient};

/** One contender meeting one fault. Its actors are processes: A holds, and B and C want the same key. */
final class Story
{
    /** Longer than any story. */
    private const LINGER = 100;

    private readonly string $key;

    /** @param string $notes a directory, shared by the stories of one fault */
    public function __construct(
        private readonly Deployment $deployment,
        private readonly \Closure $contender,
        private readonly string $notes,
    ) {
        $this->key = Cycle::freshKey();
    }

    /** Connects, runs $before, locks and runs $body. It notes "$name.ask", ".in", ".out", and the outcome as ".end". */
    public function actor(string $name, \Closure $body, ?float $ttl, ?float $wait, ?\Closure $before = null): Child
    {
        $section = function () use ($name, $body): void {
            $this->note("$name.in");
            $body();
            $this->note("$name.out");
        };
        return new Child(function () use ($name, $section, $ttl, $wait, $before): void {
            error_reporting(0);
            // A warm-up would sit out a grace period, so only an actor with something to do first has one.
            $cycle = $before ? Cycle::warmed($this->contender) : ($this->contender)();
            $before && $before();
            $this->note("$name.ask");
            $this->note("$name.end", self::outcome(fn (): mixed => $cycle($this->key, $section, $ttl, $wait)));
            // Like a worker that carries on, it keeps its connection.
            Clock::pass(self::LINGER);
        });
    }

    /** Returns once A is inside. */
    public function holder(\Closure $body, ?float $ttl): Child
    {
        $holder = $this->actor('A', $body, $ttl, null);
        $this->await('A.in', 20) ?? throw new \RuntimeException('the holder did not get the lock');
        return $holder;
    }

    /** It waits with no limit (malkusch's is its TTL, 60 s), and keeps the lock. Returns once it has asked. */
    public function waiter(string $name): void
    {
        $this->actor($name, fn () => Clock::pass(self::LINGER), 60.0, null);
        $this->await("$name.ask", 20);
    }

    public function note(string $event, string $text = ''): void
    {
        file_put_contents("$this->notes/$this->key.$event", serialize([Clock::now(), $text]));
    }

    /** @return ?array{float, string} when it happened, and its text; null if it did not in time */
    public function await(string $event, float $seconds): ?array
    {
        $read = fn (): mixed => @unserialize((string) file_get_contents("$this->notes/$this->key.$event"));
        try {
            return Clock::until($read, $event, $seconds);
        } catch (\RuntimeException) {
            return null;
        }
    }

    /** Says that this story is ready for the harm to the servers, and waits until it is done. */
    public function suffer(): void
    {
        $this->note('ready');
        Clock::until(fn (): bool => file_exists("$this->notes/struck"), 'the fault to strike');
    }

    /** Whether B got in while A was inside, and what A's unlock told it. */
    public function exclusion(): string
    {
        $unlock = $this->await('A.end', 15)[1] ?? 'hangs';
        [$in, $out, $second] = [$this->await('A.in', 1), $this->await('A.out', 1), $this->await('B.in', 0.1)];
        $overlap = $second && $second[0] < ($out[0] ?? INF);
        $failed = $second ? null : $this->await('B.end', 0.1);
        return ($overlap ? sprintf('TWO HOLDERS from %.1f s', $second[0] - $in[0]) : 'exclusive')
            . ($failed ? " (waiter $failed[1])" : '') . "; unlock: $unlock";
    }

    /** The lease that the server reports, if the lock is stored under the plain key. */
    public function timeLeft(): string
    {
        $server = $this->deployment->servers[0] ?? null;
        $left = match ($this->deployment->backend) {
            'local', 'postgres' => null,
            'redis', 'redlock' => $server->call('TTL', $this->key),
            'memcached' => sscanf($server->call("mg $this->key t"), 'HD t%d')[0],
            'mysql' => Clients::mysql($server->port)->query(
                "SELECT key_expiration - UNIX_TIMESTAMP() FROM lock_keys WHERE key_id = SHA2('$this->key', 256)"
                . " UNION SELECT expiration - UNIX_TIMESTAMP() FROM cache_locks WHERE `key` = '$this->key'",
            )->fetchColumn(),
            'etcd' => (new EtcdClient($server->port))->secondsLeft("$this->key/"),
        };
        return $left === -1 ? ' (no expiry)' : ($left > 0 ? " (expires in $left s)" : '');
    }

    private static function outcome(\Closure $cycle): string
    {
        try {
            $result = $cycle();
        } catch (\Throwable $error) {
            return 'throws ' . (new \ReflectionClass($error))->getShortName();
        }
        return match ($result) {
            null => 'no error',
            Cycle::REFUSED => 'false',
            default => var_export($result, true),
        };
    }
}
