<?php

declare(strict_types=1);

namespace DistLock\Bench\Fault;

use DistLock\Bench\Contender\Cycle;
use DistLock\Harness\{Clock, RedisServer, Server};

/** What can go wrong, and how each is played. */
final class Faults
{
    /** @return array<string, Fault> */
    public static function of(string $backend): array
    {
        $flush = new Fault(self::flushedScripts(...), fn (RedisServer $redis) => $redis->call('SCRIPT', 'FLUSH'));
        return self::ofClients() + match ($backend) {
            'local' => [],
            'redis', 'redlock' => self::ofServers() + ['SCRIPT FLUSH' => $flush],
            default => self::ofServers(),
        };
    }

    /** @return array<string, Fault> */
    private static function ofClients(): array
    {
        $death = fn (\Closure $die): Fault => new Fault(fn (Story $story): string => self::recovery($story, $die));
        return [
            '5 s job, 2 s TTL' => new Fault(self::longJob(...)),
            'kill -9' => $death(fn (): bool => posix_kill(getmypid(), SIGKILL)),
            'memory_limit fatal' => $death(function (): string {
                ini_set('memory_limit', '64M');
                return str_repeat('x', random_int(100, 101) << 20);
            }),
            'exit()' => $death(fn () => exit(0)),
            'fork, child exits' => new Fault(self::forkedChild(...)),
            'SIGSTOP 5 s, 2 s TTL' => new Fault(self::pausedHolder(...)),
        ];
    }

    /** @return array<string, Fault> */
    private static function ofServers(): array
    {
        $attempt = fn (float $wait, int $patience): \Closure
            => fn (Story $story): string => self::attempt($story, $wait, $patience);
        $kill = fn (Server $server) => $server->kill();
        return [
            'server restart' => new Fault(self::harmWhileHeld(...), fn (Server $server) => $server->restart()),
            'server down, try' => new Fault($attempt(0.0, 15), $kill),
            'server down, wait 3 s' => new Fault($attempt(3.0, 15), $kill),
            'server frozen, wait 3 s' => new Fault($attempt(3.0, 65), fn (Server $server) => $server->freeze()),
        ];
    }

    private static function longJob(Story $story): string
    {
        $story->holder(function () use ($story): void {
            $story->await('B.ask', 10);
            Clock::pass(5);
        }, 2.0);
        $story->waiter('B');
        return $story->exclusion();
    }

    /** How long a waiter is kept out after the holder dies, with the library's default TTL. */
    private static function recovery(Story $story, \Closure $die): string
    {
        $story->holder(function () use ($story, $die): void {
            $story->await('B.ask', 10);
            Clock::pass(0.3);
            $story->note('death');
            $die();
        }, null);
        $story->waiter('B');
        [$died, $entered] = [$story->await('death', 15), $story->await('B.in', 40)];
        if ($entered) {
            return sprintf('free after %.3f s', $entered[0] - $died[0]);
        }
        $failed = $story->await('B.end', 0.1);
        return $failed ? "waiter $failed[1]" : 'still locked after 40 s' . $story->timeLeft();
    }

    private static function forkedChild(Story $story): string
    {
        $story->holder(function () use ($story): void {
            $story->await('B.ask', 10);
            ($child = pcntl_fork()) ? pcntl_waitpid($child, $status) : exit(0);
            Clock::pass(2);
        }, Cycle::TTL);
        $story->waiter('B');
        return $story->exclusion();
    }

    private static function pausedHolder(Story $story): string
    {
        $holder = $story->holder(fn (): ?array => $story->await('resumed', 20), 2.0);
        $holder->signal(SIGSTOP);
        $story->waiter('B');
        Clock::pass(5);
        $story->note('resumed');
        $holder->signal(SIGCONT);
        $verdict = $story->exclusion();
        $story->await('B.in', 2);
        $story->waiter('C');
        return $verdict . ($story->await('C.in', 2) ? "; FREED B'S LOCK" : "; B's lock intact");
    }

    private static function harmWhileHeld(Story $story): string
    {
        $story->holder(fn (): ?array => $story->await('resumed', 40), Cycle::TTL);
        $story->suffer();
        $story->waiter('B');
        // Longer than distlock's grace period.
        Clock::pass(4);
        $story->note('resumed');
        return $story->exclusion();
    }

    /** What locking does when the harm comes after connecting. */
    private static function attempt(Story $story, float $wait, int $patience): string
    {
        $story->actor('A', Cycle::nothing(...), null, $wait, $story->suffer(...));
        $asked = $story->await('A.ask', 30) ?? throw new \RuntimeException('it did not connect');
        $ended = $story->await('A.end', $patience);
        return ($story->await('A.in', 0.1) ? 'ACQUIRED; unlock: ' : '')
            . ($ended ? sprintf('%s after %.2f s', $ended[1], $ended[0] - $asked[0]) : "blocked after $patience s");
    }

    private static function flushedScripts(Story $story): string
    {
        $story->holder($story->suffer(...), Cycle::TTL);
        $unlock = $story->await('A.end', 30)[1] ?? 'hangs';
        $story->waiter('B');
        return "unlock: $unlock; " . ($story->await('B.in', 2) ? 'released' : 'NOT RELEASED');
    }
}
