<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** The process behind an EtcdProxy, which documents the faults. It passes on one request at a time. */
final class EtcdRelay
{
    private string $pattern = '//';

    private int $runs = 1;

    /** @var ?array{int, string} */
    private ?array $reply = null;

    private int $timesLeft = 0;

    /** @var list<array{string, string}> the path and the body of each request that the fault has met */
    private array $met = [];

    private ?string $pauseAt = null;

    public function __construct(private readonly int $memberPort, private readonly PeerContext $context)
    {
    }

    public function serve(int $port): never
    {
        $context = $this->context;
        [$listener, $clients] = [stream_socket_server("tcp://127.0.0.1:$port"), []];
        $context->tell();
        while (true) {
            [$readable, $none] = [[$listener, ...$clients, $context->stream()], null];
            stream_select($readable, $none, $none, null);
            foreach ($readable as $socket) {
                if ($socket === $listener) {
                    $client = stream_socket_accept($listener);
                    $clients[(int) $client] = $client;
                } elseif ($socket === $context->stream()) {
                    [$method, $arguments] = $context->hear();
                    $context->tell($this->$method(...$arguments));
                } elseif (!$this->answer($socket)) {
                    unset($clients[(int) $socket]);
                }
            }
        }
    }

    /** False once the client has left. */
    private function answer(mixed $client): bool
    {
        $head = (string) @stream_get_line($client, 8192, "\r\n\r\n");
        if (!preg_match('/^POST (\S+).*Content-Length: (\d+)/s', $head, $match)) {
            return false;
        }
        [$status, $body] = $this->handle($match[1], stream_get_contents($client, (int) $match[2]));
        return (bool) @fwrite($client, "HTTP/1.1 $status -\r\nContent-Length: " . strlen($body) . "\r\n\r\n$body");
    }

    /** @return array{int, string} */
    private function handle(string $path, string $body): array
    {
        if ($path === '/v3/watch') {
            return [501, ''];
        }
        if ($this->pauseAt !== null && preg_match($this->pauseAt, "$path $body")) {
            $this->pauseAt = null;
            $this->context->tell();
            $this->context->hear();
        }
        if ($this->timesLeft === 0 || !preg_match($this->pattern, "$path $body")) {
            return $this->forward($path, $body);
        }
        $this->timesLeft--;
        $this->met[] = [$path, $body];
        for ($run = 0; $run < $this->runs; $run++) {
            $reply = $this->forward($path, $body);
        }
        return $this->reply ?? $reply;
    }

    /** @return array{int, string} */
    private function forward(string $path, string $body): array
    {
        $request = ['method' => 'POST', 'header' => 'Content-Type: application/json', 'content' => $body];
        $context = stream_context_create(['http' => $request + ['ignore_errors' => true]]);
        if (!$reply = @fopen("http://127.0.0.1:$this->memberPort$path", 'r', context: $context)) {
            return [502, 'etcd is down'];
        }
        return [(int) explode(' ', stream_get_meta_data($reply)['wrapper_data'][0])[1], stream_get_contents($reply)];
    }

    /** @param ?array{int, string} $reply */
    private function setFault(string $pattern, int $runs, ?array $reply, int $times): void
    {
        [$this->pattern, $this->runs, $this->reply, $this->timesLeft] = [$pattern, $runs, $reply, $times];
        $this->met = [];
    }

    private function pauseAt(string $pattern): void
    {
        $this->pauseAt = $pattern;
    }

    private function heal(): void
    {
        $this->timesLeft = 0;
    }

    private function replay(): int
    {
        $this->heal();
        return count(array_map(fn (array $request) => $this->forward(...$request), $this->met));
    }
}
