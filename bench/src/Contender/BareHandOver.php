<?php

declare(strict_types=1);

namespace DistLock\Bench\Contender;

use Closure;
use DistLock\Harness\{Port, RedisClient};

/**
 * The messages of our hand-over on Redis, with the shortest scripts that can serve them. It skips no dead waiter, has
 * no timeout and takes every message for fresh, so it is no usable lock. It shows what the protocol itself costs.
 */
final class BareHandOver
{
    private const ACQUIRE = 'return redis.call("SET", KEYS[1], ARGV[1], "NX", "PX", "30000") and 1
        or redis.call("RPUSH", KEYS[2], ARGV[1]) * 0';

    private const CLAIM = 'return redis.call("GET", KEYS[1]) == ARGV[1]
        and redis.call("PEXPIRE", KEYS[1], "30000") or 0';

    private const RELEASE = 'if redis.call("GET", KEYS[1]) ~= ARGV[1] then return 0 end
        local next = redis.call("LPOP", KEYS[2])
        if not next then return redis.call("DEL", KEYS[1]) end
        redis.call("SET", KEYS[1], next, "PX", "1000")
        redis.call("PUBLISH", next, "turn")
        return 1';

    /** @var resource */
    private readonly mixed $socket;

    /** Also the name of its channel. */
    private readonly string $token;

    /** @var array<string, string> by script */
    private array $hashes = [];

    private function __construct(int $port)
    {
        $this->socket = Port::connect($port) ?: throw new \RuntimeException("No Redis on port $port");
        $this->token = bin2hex(random_bytes(16));
        $this->send('HELLO', '3');
        $this->send('SUBSCRIBE', $this->token);
        foreach ([self::ACQUIRE, self::CLAIM, self::RELEASE] as $script) {
            $this->send('SCRIPT', 'LOAD', $script);
            $this->skipTo($this->hashes[$script] = sha1($script));
        }
    }

    public static function cycle(int $port): Closure
    {
        return (new self($port))->run(...);
    }

    private function run(string $key, Closure $body): bool
    {
        $this->call(self::ACQUIRE, $key);
        $waits = fgets($this->socket) === ":0\r\n";
        if ($waits) {
            $this->skipTo('turn');
            $this->call(self::CLAIM, $key);
        }
        $body();
        $this->call(self::RELEASE, $key, $waits ? RedisClient::encode('EXISTS', $key) : '');
        // The replies to the claim and to EXISTS.
        $waits && fgets($this->socket) && fgets($this->socket);
        return fgets($this->socket) === ":1\r\n";
    }

    private function call(string $script, string $key, string $preamble = ''): void
    {
        $command = RedisClient::encode('EVALSHA', $this->hashes[$script], '2', $key, "$key:queue", $this->token);
        fwrite($this->socket, $preamble . $command);
    }

    private function send(string ...$words): void
    {
        fwrite($this->socket, RedisClient::encode(...$words));
    }

    private function skipTo(string $line): void
    {
        do {
            $read = fgets($this->socket) ?: throw new \RuntimeException('Redis has closed the connection');
        } while ($read !== "$line\r\n");
    }
}
