<?php

declare(strict_types=1);

namespace DistLock;

use DistLock\Support\Secret;
use DistLock\Testing\FakeLocks;

/** Makes the locks of one server. Inject it, so that configuration chooses the server and a test can pass a fake. */
class Locks
{
    /** @var Secret<string|list<string>> */
    private readonly Secret $url;

    private readonly ?FakeLocks $fake;

    /** @var array<string, mixed> */
    private readonly array $options;

    /**
     * It does no I/O. Without the extension, a real URL fails at the first lock, so that an application still boots.
     *
     * @param string|list<string> $url as for Lock::for(), or fake:// for FakeLocks::shared()
     * @param mixed ...$options those of Lock::for(), by name, as the defaults of every lock
     */
    public function __construct(#[\SensitiveParameter] string|array $url, mixed ...$options)
    {
        $this->url = new Secret($url);
        $this->options = self::named($options);
        $this->fake = FakeLocks::isNamedBy($url) ? FakeLocks::shared(...$options) : null;
        if ($this->fake === null && extension_loaded('distlock')) {
            // Reports a bad URL or option now.
            Lock::for('probe', $url, ...$options);
        }
    }

    /**
     * A new lock that is not held yet. Each one is an owner of its own.
     *
     * @param mixed ...$options those of Lock::for(), by name
     * @throws MissingExtensionException
     */
    public function for(string $key, mixed ...$options): Lock
    {
        return $this->fake?->for($key, ...$options)
            ?? Lock::for($key, $this->url->reveal(), ...self::named($options) + $this->options);
    }

    /**
     * One lock on several keys, which takes all or none. A key that is listed twice counts once.
     *
     * @param iterable<string|int> $keys
     * @param mixed ...$options for each key, as in for()
     * @throws MissingExtensionException
     */
    public function all(iterable $keys, mixed ...$options): MultiLock
    {
        if ($this->fake !== null) {
            return $this->fake->all($keys, ...$options);
        }
        $locks = array_map(fn (string $key): Lock => $this->for($key, ...$options), self::distinct($keys));
        return new MultiLock(...$locks);
    }

    /**
     * @param array<mixed> $options
     * @return array<string, mixed>
     */
    protected static function named(array $options): array
    {
        return array_key_exists(0, $options) ? throw new \ValueError('Pass options by name, as in ttl: 60') : $options;
    }

    /**
     * @param iterable<mixed> $keys
     * @return list<string>
     */
    protected static function distinct(iterable $keys): array
    {
        $texts = [];
        foreach ($keys as $key) {
            $texts[] = is_string($key) || is_int($key) || $key instanceof \Stringable
                ? (string) $key
                : throw new \TypeError('$keys must hold strings, not ' . get_debug_type($key));
        }
        return array_values(array_unique($texts));
    }
}
