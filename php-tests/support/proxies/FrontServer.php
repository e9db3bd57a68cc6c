<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** A server that answers each request with a closure, which runs in another process. It stands in for odd servers. */
final class FrontServer
{
    public readonly int $port;

    private readonly Peer $peer;

    /**
     * @param 'redis'|'memcached' $protocol
     * @param \Closure(list<string>|string, \Closure): (string|\Generator|null) $answer gets a Redis command's words or
     *     a Memcached request's bytes, and a closure that returns the reply of the server on $backendPort to a request.
     *     It returns the reply, a generator of its endless parts, or null for that server's own reply.
     */
    public function __construct(string $protocol, int $backendPort, \Closure $answer)
    {
        $port = $this->port = Port::reserve();
        $this->peer = new Peer(environment: ['DISTLOCK_NO_VALGRIND' => '1']);
        $this->peer->begin(fn ($context) => FrontServer::serve($context, $protocol, $port, $backendPort, $answer));
        $this->peer->hear();
    }

    public function address(): string
    {
        return "127.0.0.1:$this->port";
    }

    /** All clients share one plain connection to the backend, which is made anew when that has restarted. */
    public static function serve(PeerContext $context, string $protocol, int $port, int $to, callable $answer): never
    {
        $options = stream_context_create(['socket' => ['tcp_nodelay' => true]]);
        $listener = stream_socket_server("tcp://127.0.0.1:$port", context: $options);
        $backend = null;
        $forward = function (array|string $request) use (&$backend, $protocol, $to): string {
            $backend = $backend && !feof($backend) ? $backend : Port::connect($to);
            if (!$backend) {
                return "SERVER_ERROR backend failure\r\n";
            }
            if (is_array($request) && in_array($request[0], ['HELLO', 'SUBSCRIBE', 'SSUBSCRIBE'], true)) {
                return "-ERR unknown command\r\n";
            }
            fwrite($backend, is_array($request) ? RedisClient::encode(...$request) : $request);
            return $protocol === 'redis' ? self::redisReply($backend) : self::memcachedReply($backend);
        };
        $context->tell('listening');
        [$clients, $endless] = [[], []];
        while (true) {
            $readable = [$listener, $context->stream(), ...array_diff_key($clients, $endless)];
            [$writable, $none] = [array_intersect_key($clients, $endless), null];
            stream_select($readable, $writable, $none, null);
            $context->wasTold() && exit;
            foreach ($writable as $client) {
                if (!@fwrite($client, $endless[(int) $client]->current())) {
                    unset($clients[(int) $client]);
                }
                $endless[(int) $client]->next();
            }
            foreach ($readable as $client) {
                if ($client === $listener) {
                    $clients[(int) ($client = stream_socket_accept($listener))] = $client;
                } elseif (!$line = @fgets($client)) {
                    unset($clients[(int) $client]);
                } else {
                    $request = self::request($protocol, $line, $client);
                    $reply = $answer($request, $forward) ?? $forward($request);
                    is_string($reply) ? @fwrite($client, $reply) : $endless[(int) $client] = $reply;
                }
            }
        }
    }

    private static function request(string $protocol, string $line, mixed $client): array|string
    {
        if ($protocol === 'memcached') {
            $stores = preg_match('/^(set|add|cas|append) \S+ \d+ \d+ (\d+)/', $line, $match);
            return $line . ($stores ? stream_get_contents($client, $match[2] + 2) : '');
        }
        $word = fn () => substr(stream_get_contents($client, (int) substr(fgets($client), 1) + 2), 0, -2);
        return array_map($word, range(1, (int) substr($line, 1)));
    }

    private static function redisReply(mixed $server): string
    {
        $reply = fgets($server);
        $count = (int) substr($reply, 1);
        for ($item = 0; $reply[0] === '*' && $item < $count; $item++) {
            $reply .= self::redisReply($server);
        }
        return $reply . ($reply[0] === '$' && $count >= 0 ? stream_get_contents($server, $count + 2) : '');
    }

    private static function memcachedReply(mixed $server): string
    {
        $line = fgets($server);
        return $line . match (true) {
            (bool) preg_match('/^VALUE \S+ \d+ (\d+)/', $line, $match) => stream_get_contents($server, $match[1] + 7),
            (bool) preg_match('/^VA (\d+)/', $line, $match) => stream_get_contents($server, $match[1] + 2),
            str_starts_with($line, 'STAT ') => self::memcachedReply($server),
            default => '',
        };
    }
}
