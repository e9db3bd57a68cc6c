<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** Passes the traffic between etcd's members, in a Peer. It is told which members are cut off. */
final class EtcdLinks
{
    /** @var array<int, array{resource, list<int>, string}> each listener, the members that it joins, and its target */
    private array $listeners = [];

    /** @var array<int, array{resource, resource, list<int>}> each end, its other end, and the members */
    private array $ends = [];

    /** @var list<int> */
    private array $isolated = [];

    /** @param list<array{int, int, string, string}> $links two members, where the first dials, and where that leads */
    public function __construct(array $links)
    {
        foreach ($links as [$from, $to, $path, $target]) {
            $listener = stream_socket_server("unix://$path");
            $this->listeners[(int) $listener] = [$listener, [$from, $to], $target];
        }
    }

    public function serve(PeerContext $context): never
    {
        $context->tell();
        while (true) {
            // What a cut link carries stays unread, as in a partition.
            $working = array_filter($this->ends, fn (array $end) => !array_intersect($end[2], $this->isolated));
            $read = [$context->stream(), ...array_column($this->listeners, 0), ...array_column($working, 0)];
            $none = null;
            stream_select($read, $none, $none, null);
            foreach ($read as $stream) {
                if (isset($this->listeners[(int) $stream])) {
                    $this->accept(...$this->listeners[(int) $stream]);
                } elseif (isset($this->ends[(int) $stream])) {
                    $this->pass($stream, $this->ends[(int) $stream][1]);
                }
            }
            if ($context->wasTold()) {
                $this->isolated = $context->hear();
                $context->tell();
            }
        }
    }

    /** @param list<int> $members */
    private function accept(mixed $listener, array $members, string $target): void
    {
        $near = @stream_socket_accept($listener, 0);
        if ($near && $far = @stream_socket_client("unix://$target", timeout: 0.1)) {
            foreach ([[$near, $far], [$far, $near]] as [$end, $other]) {
                stream_set_read_buffer($end, 0);
                stream_set_timeout($end, 0, 100_000);
                $this->ends[(int) $end] = [$end, $other, $members];
            }
        }
    }

    /** A frozen member's connection ends once its buffer is full. */
    private function pass(mixed $from, mixed $to): void
    {
        $bytes = (string) @fread($from, 65536);
        if ($bytes === '' || @fwrite($to, $bytes) !== strlen($bytes)) {
            unset($this->ends[(int) $from], $this->ends[(int) $to]);
        }
    }
}
