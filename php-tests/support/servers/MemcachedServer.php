<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** DISTLOCK_MEMCACHED names the program. */
class MemcachedServer extends Server implements Store
{
    /** @param list<string> $options for the command line */
    public function __construct(private readonly array $options = [])
    {
        parent::__construct();
        // As if the server had long been in use, so that a test waits for no grace. One with TLS gets its grace.
        in_array('-Z', $options, true) || $this->set(RedisServer::MARKER, bin2hex(random_bytes(8)) . ' settled');
    }

    public function url(): string
    {
        return "memcache://{$this->address()}";
    }

    /** Sends one text command on a new connection and returns the whole reply. */
    public function call(string $command): string
    {
        $socket = Port::connect($this->port) ?: throw new \RuntimeException("No Memcached on port $this->port");
        fwrite($socket, "$command\r\nquit\r\n");
        return rtrim(stream_get_contents($socket));
    }

    public function get(string $key): ?string
    {
        return preg_match('/^VALUE .*?\r\n(.*)\r\nEND$/s', $this->call("get $key"), $match) ? $match[1] : null;
    }

    public function set(string $key, string $value): void
    {
        $this->call("set $key 0 0 " . strlen($value) . "\r\n$value");
    }

    /**
     * Fills a server that runs with -M, until it refuses items whose key and value have this many bytes.
     * Their keys are the numbers below the one returned, in 8 hex digits.
     */
    public function fill(int $bytes): int
    {
        $value = str_repeat('x', $bytes - 8);
        $add = fn (int $number) => sprintf("add %08x 0 0 %d\r\n%s", $number, strlen($value), $value);
        $first = 0;
        do {
            $replies = $this->call(implode("\r\n", array_map($add, range($first, ($first += 2000) - 1))));
        } while (!str_contains($replies, 'out of memory'));
        return $first;
    }

    /** The epoch goes on, so this is as if each item were deleted. */
    public function wipe(): void
    {
        $marker = (string) $this->get(RedisServer::MARKER);
        $this->call(sprintf("flush_all\r\nset %s 0 0 %d\r\n%s", RedisServer::MARKER, strlen($marker), $marker));
    }

    public function flush(): void
    {
        $this->call('flush_all');
    }

    protected function command(): array
    {
        return [
            // Inherited descriptors would count against its limit on connections.
            ...Process::CLOSING_DESCRIPTORS,
            Binary::find('DISTLOCK_MEMCACHED', 'memcached'),
            ...['-l', '127.0.0.1', '-p', $this->port, '-U', 0],
            ...(posix_geteuid() === 0 ? ['-u', 'root'] : []),
            ...$this->options,
        ];
    }
}
