<?php

declare(strict_types=1);

namespace DistLock\Bench\Contender;

use Closure;
use DistLock\Harness\{Clock, Port};

/** Redlock written by hand. */
final class BareRedlock
{
    /**
     * Over phpredis, which has to ask one node after another.
     *
     * @param list<\Redis> $nodes
     */
    public static function inTurn(array $nodes): Closure
    {
        $majority = function (Closure $ask) use ($nodes): bool {
            $votes = 0;
            foreach ($nodes as $redis) {
                try {
                    $votes += (int) $ask($redis);
                } catch (\RedisException) {
                    // A node that does not answer gives no vote.
                }
            }
            return $votes > count($nodes) / 2;
        };
        return self::cycle(
            fn (string $key, string $token, int $ms): bool
                => $majority(fn (\Redis $redis): bool => $redis->set($key, $token, ['nx', 'px' => $ms])),
            fn (string $key, string $token): bool
                => $majority(fn (\Redis $redis): bool => Bare::deleteIfMine($redis, $key, $token)),
        );
    }

    /**
     * Over plain streams: writes to all nodes and returns at a majority. It never reconnects.
     *
     * @param list<int> $ports
     */
    public static function atOnce(array $ports): Closure
    {
        $sockets = array_map(Port::connect(...), $ports);
        $unread = array_fill_keys(array_keys($sockets), 0);
        $majority = function (string $command, string $yes) use ($sockets, &$unread): bool {
            foreach ($sockets as $node => $socket) {
                fwrite($socket, "$command\r\n");
                $unread[$node]++;
            }
            [$for, $against, $half, $end] = [0, 0, count($sockets) / 2, Clock::now() + Clients::NODE_TIMEOUT];
            while ($for <= $half && $against < $half && ($left = $end - Clock::now()) > 0) {
                [$readable, $none] = [$sockets, null];
                stream_select($readable, $none, $none, 0, (int) ($left * 1e6));
                foreach ($readable as $node => $socket) {
                    // Every reply here is one line.
                    $reply = fgets($socket);
                    if (--$unread[$node] === 0) {
                        $reply === "$yes\r\n" ? $for++ : $against++;
                    }
                }
            }
            return $for > $half;
        };
        return self::cycle(
            fn (string $key, string $token, int $ms): bool => $majority("SET $key $token NX PX $ms", '+OK'),
            fn (string $key, string $token): bool
                => $majority("EVAL '" . Bare::DELETE_IF_MINE . "' 1 $key $token", ':1'),
        );
    }

    /** Undoes an attempt that missed the majority or used up the lease. */
    private static function cycle(Closure $take, Closure $drop): Closure
    {
        return Bare::polling(function (string $key, string $token, int $ms) use ($take, $drop): bool {
            $expires = Clock::now() + $ms / 1000;
            $held = $take($key, $token, $ms) && Clock::now() < $expires;
            $held || $drop($key, $token);
            return $held;
        }, $drop);
    }
}
