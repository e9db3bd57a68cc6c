<?php

declare(strict_types=1);

namespace DistLock\Bench\Contender;

use Closure;

/** etcd's own Lock service, through its JSON gateway on one open connection. */
final class EtcdGateway
{
    /** @var resource */
    private readonly mixed $socket;

    public function __construct(int $port)
    {
        $context = stream_context_create(['socket' => ['tcp_nodelay' => true]]);
        $this->socket = stream_socket_client("tcp://127.0.0.1:$port", context: $context);
        stream_set_timeout($this->socket, Cycle::AN_HOUR);
    }

    /** A worker has one lease for all its locks, as Go's session does. The service can neither try nor time out. */
    public static function cycle(int $port): Closure
    {
        $etcd = new self($port);
        $lease = $etcd->call('lease/grant', ['TTL' => Cycle::AN_HOUR])['ID'];
        return function (string $key, Closure $body) use ($etcd, $lease): bool {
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
