<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** Redis or Valkey, without persistence. DISTLOCK_REDIS_SERVER names the program. */
class RedisServer extends Server implements Store
{
    public const MARKER = '~distlock~epoch';

    /**
     * @param list<string> $config lines of redis.conf
     * @param ?string $password of the default user
     */
    public function __construct(private readonly array $config = [], private readonly ?string $password = null)
    {
        parent::__construct();
        $this->skipGrace();
    }

    public static function majorVersion(): int
    {
        return (int) explode(' v=', Process::run([self::program(), '--version'])[1])[1];
    }

    public function url(): string
    {
        $credentials = $this->password === null ? '' : ':' . rawurlencode($this->password) . '@';
        return "redis://$credentials{$this->address()}";
    }

    public function socket(): string
    {
        return "$this->dir/redis.sock";
    }

    public function client(): RedisClient
    {
        $client = new RedisClient($this->port);
        if ($this->password !== null) {
            $client->call('AUTH', $this->password);
        }
        return $client;
    }

    /** One command on a new connection. */
    public function call(string|int ...$command): mixed
    {
        return $this->client()->call(...$command);
    }

    public function get(string $key): ?string
    {
        return $this->call('GET', $key);
    }

    public function set(string $key, string $value): void
    {
        $this->call('SET', $key, $value);
    }

    /** One field of INFO. */
    public function info(string $field): ?string
    {
        return preg_match("/^$field:(.*)\r$/m", $this->call('INFO', 'everything'), $match) ? $match[1] : null;
    }

    /** Every key but the marker of the server's epoch. */
    public function keys(): array
    {
        return array_values(preg_grep('/^' . self::MARKER . '/', $this->call('KEYS', '*'), PREG_GREP_INVERT));
    }

    /** The epoch goes on, so this is as if each key were deleted. */
    public function wipe(): void
    {
        $client = $this->client();
        $markers = $client->call('KEYS', self::MARKER . '*');
        $restore = array_map(fn (string $name) => ['SET', $name, $client->call('GET', $name)], $markers);
        array_map(fn (array $command) => $client->call(...$command), [['MULTI'], ['FLUSHALL'], ...$restore, ['EXEC']]);
    }

    public function flush(): void
    {
        $this->call('FLUSHALL');
    }

    /** Stores a settled marker, as if the server had long been in use. A replica or a sentinel refuses that. */
    public function skipGrace(string $name = self::MARKER): void
    {
        try {
            $this->set($name, bin2hex(random_bytes(8)) . ' settled ' . $this->info('run_id'));
        } catch (\RuntimeException) {
        }
    }

    protected function prepare(): void
    {
        $lines = ['bind 127.0.0.1', "port $this->port", "unixsocket {$this->socket()}", "dir $this->dir", 'save ""'];
        if ($this->password !== null) {
            $lines[] = 'requirepass "' . addcslashes($this->password, '"\\') . '"';
        }
        file_put_contents("$this->dir/redis.conf", implode("\n", [...$lines, ...$this->config, '']));
    }

    protected function command(): array
    {
        return [self::program(), "$this->dir/redis.conf"];
    }

    protected function isReady(): bool
    {
        $socket = Port::connect($this->port);
        return $socket && @fwrite($socket, "PING\r\n") && preg_match('/^(?!-LOADING)./', (string) @fgets($socket));
    }

    private static function program(): string
    {
        return Binary::find('DISTLOCK_REDIS_SERVER', 'redis-server', 'valkey-server');
    }
}
