<?php

declare(strict_types=1);

namespace DistLock\Harness;

final class Port
{
    /** @var list<resource> */
    private static array $reservations = [];

    /**
     * A loopback port that stays ours until this process ends. It is bound but not listening: a server
     * can share it, the kernel gives it to nobody else, and without a server it refuses connections.
     */
    public static function reserve(): int
    {
        $socket = self::$reservations[] = stream_socket_server('tcp://127.0.0.1:0', flags: STREAM_SERVER_BIND);
        return parse_url('tcp://' . stream_socket_get_name($socket, false), PHP_URL_PORT);
    }

    /** @return resource|false */
    public static function connect(int $port, ?float $within = null): mixed
    {
        $within ??= Clock::patience();
        $context = stream_context_create(['socket' => ['tcp_nodelay' => true]]);
        return @stream_socket_client("tcp://127.0.0.1:$port", timeout: $within, context: $context);
    }
}
