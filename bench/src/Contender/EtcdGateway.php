<?php

declare(strict_types=1);

namespace DistLock\Bench\Contender;

use Closure;
use DistLock\Harness\Port;

/** etcd's own Lock service, through its JSON gateway on one open connection. */
final class EtcdGateway
{
    /** That of a session in etcd's Go client. */
    private const DEFAULT_TTL = 60.0;

    /** @var resource */
    private readonly mixed $socket;

    public function __construct(int $port)
    {
        $this->socket = Port::connect($port) ?: throw new \RuntimeException("No etcd on port $port");
        stream_set_timeout($this->socket, Cycle::AN_HOUR);
    }

    /**
     * In timed scenarios a worker has one lease for all its locks, as Go's session does. For any other TTL a lock
     * gets its own, which PHP cannot keep alive. The service has no argument for trying once or for a time limit.
     */
    public static function cycle(int $port): Closure
    {
        $etcd = new self($port);
        $grant = fn (float $ttl): string => $etcd->call('lease/grant', ['TTL' => (int) ceil($ttl)])['ID'];
        $session = $grant(Cycle::AN_HOUR);
        return function (string $key, Closure $body, ?float $ttl) use ($etcd, $grant, $session): bool {
            $lease = $ttl === Cycle::TTL ? $session : $grant($ttl ?? self::DEFAULT_TTL);
            $owner = $etcd->call('lock/lock', ['name' => base64_encode($key), 'lease' => $lease])['key'];
            $body();
            return isset($etcd->call('lock/unlock', ['key' => $owner])['header']);
        };
    }

    /**
     * @param array<string, mixed> $request
     * @return array<string, mixed>
     */
    public function call(string $path, array $request = []): array
    {
        $body = json_encode((object) $request);
        $length = strlen($body);
        fwrite($this->socket, "POST /v3/$path HTTP/1.1\r\nHost: localhost\r\nContent-Length: $length\r\n\r\n$body");
        $head = (string) stream_get_line($this->socket, 8192, "\r\n\r\n");
        if (!preg_match('~^HTTP/1.1 200 .*Content-Length: (\d+)~s', $head, $match)) {
            throw new \RuntimeException("etcd refused $path: $head");
        }
        return json_decode(stream_get_contents($this->socket, (int) $match[1]), true);
    }
}
