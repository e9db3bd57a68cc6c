<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** Enough of a client to inspect a server from a PHP that lacks phpredis. */
final class RedisClient
{
    /** @var resource */
    private mixed $socket;

    public function __construct(int $port)
    {
        $this->socket = Port::connect($port) ?: throw new \RuntimeException("No Redis on port $port");
    }

    public static function encode(string|int ...$command): string
    {
        $bytes = '*' . count($command) . "\r\n";
        foreach ($command as $part) {
            $bytes .= '$' . strlen((string) $part) . "\r\n$part\r\n";
        }
        return $bytes;
    }

    public function call(string|int ...$command): mixed
    {
        fwrite($this->socket, self::encode(...$command));
        return $this->read();
    }

    /** The next reply or published message. */
    public function read(): mixed
    {
        $line = fgets($this->socket) ?: throw new \RuntimeException('Redis did not answer');
        $text = substr($line, 1, -2);
        $number = (int) $text;
        return match ($line[0]) {
            '+' => $text,
            '-' => throw new \RuntimeException($text),
            ':' => $number,
            '$' => $number < 0 ? null : substr(stream_get_contents($this->socket, $number + 2), 0, -2),
            '*' => $number < 0 ? null : array_map(fn () => $this->read(), array_fill(0, $number, null)),
        };
    }
}
