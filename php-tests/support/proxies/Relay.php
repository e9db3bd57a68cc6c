<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** The process behind a Proxy, which documents the faults. */
final class Relay
{
    /** @var ?resource */
    private mixed $listener = null;

    /** @var array<int, RelayLane> by source socket */
    private array $lanes = [];

    private float $delay;

    private bool $requestsStalled;

    private bool $repliesStalled;

    private int $repliesToDrop;

    private ?string $replacement;

    /** @var array<string, int> */
    private array $counts = ['connections' => 0, 'requests' => 0, 'replies' => 0];

    public function __construct(private readonly int $port, private readonly int $serverPort)
    {
        $this->heal();
    }

    public function serve(PeerContext $context): never
    {
        $context->tell('listening');
        while (true) {
            $pause = min([1.0, ...array_map($this->deliver(...), $this->lanes)]);
            $open = array_filter($this->lanes, fn (RelayLane $lane) => !$lane->ended);
            $readable = array_filter([...array_column($open, 'from'), $this->listener, $context->stream()]);
            $none = null;
            stream_select($readable, $none, $none, 0, (int) ceil($pause * 1e6));
            // Commands come last, so that they see all the traffic that was sent before them.
            foreach ($readable as $socket) {
                if ($socket === $this->listener) {
                    $this->accept();
                } elseif ($socket === $context->stream()) {
                    [$method, $arguments] = $context->hear();
                    $context->tell($this->$method(...$arguments));
                } else {
                    $this->read($this->lanes[(int) $socket]);
                }
            }
        }
    }

    private function accept(): void
    {
        $client = @stream_socket_accept($this->listener, 0);
        // A server with a full backlog would keep this process from hearing its commands.
        if ($client && $server = Port::connect($this->serverPort, within: 2.0)) {
            $this->counts['connections']++;
            $this->lanes[(int) $client] = new RelayLane($client, $server, isReply: false);
            $this->lanes[(int) $server] = new RelayLane($server, $client, isReply: true);
        }
    }

    private function read(RelayLane $lane): void
    {
        $bytes = $lane->read();
        if ($bytes !== '') {
            $this->counts[$lane->isReply ? 'replies' : 'requests']++;
        }
        if ($bytes !== '' && $lane->isReply) {
            $bytes = $this->replacement ?? $bytes;
            if (!$lane->silent && $this->repliesToDrop > 0) {
                $this->repliesToDrop--;
                $lane->silent = true;
            }
        }
        $lane->enqueue($bytes, Clock::now() + $this->delay);
    }

    /** Returns the time until this lane has more to deliver. */
    private function deliver(RelayLane $lane): float
    {
        $pause = ($lane->isReply ? $this->repliesStalled : $this->requestsStalled) ? INF : $lane->deliver();
        if ($lane->isFinished() && ($this->lanes[(int) $lane->to] ?? null)?->isFinished()) {
            unset($this->lanes[(int) $lane->from], $this->lanes[(int) $lane->to]);
        }
        return $pause;
    }

    private function delay(float $seconds): void
    {
        $this->delay = $seconds;
    }

    private function cut(): void
    {
        array_map(fclose(...), array_column($this->lanes, 'from'));
        $this->lanes = [];
    }

    private function refuse(): void
    {
        $this->cut();
        $this->listener && fclose($this->listener);
        $this->listener = null;
    }

    private function stall(bool $requests, bool $replies): void
    {
        [$this->requestsStalled, $this->repliesStalled] = [$requests, $replies];
    }

    private function dropReplies(int $connections): void
    {
        $this->repliesToDrop = $connections;
    }

    private function forgetConnections(): void
    {
        foreach ($this->lanes as $lane) {
            $lane->silent = true;
        }
    }

    private function replaceReplies(string $bytes): void
    {
        $this->replacement = $bytes;
    }

    private function heal(): void
    {
        $this->stall(false, false);
        [$this->delay, $this->repliesToDrop, $this->replacement] = [0.0, 0, null];
        $this->listener ??= stream_socket_server(
            "tcp://127.0.0.1:$this->port",
            context: stream_context_create(['socket' => ['tcp_nodelay' => true, 'backlog' => 511]]),
        );
    }

    /** @return array<string, int> */
    private function counts(): array
    {
        $clients = array_filter($this->lanes, fn (RelayLane $lane) => !$lane->isReply && !$lane->ended);
        $queued = array_map(fn (RelayLane $lane) => $lane->queued(), $this->lanes);
        return $this->counts + ['open' => count($clients), 'queued' => array_sum($queued)];
    }
}
