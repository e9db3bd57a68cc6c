<?php

declare(strict_types=1);

namespace DistLock;

use DistLock\Support\Secret;
use DistLock\Support\Waits;
use DistLock\Testing\FakeLock;
use DistLock\Testing\FakeLocks;
use DistLock\Transaction\Transaction;
use Doctrine\DBAL\Connection as DoctrineConnection;
use Illuminate\Database\Connection as LaravelConnection;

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
     * @param mixed ...$options those of Lock::for() and `wait`, by name, as the defaults of every lock. `wait`
     *     takes the place of retryCount, and distlock.max_wait caps it if that is set
     */
    public function __construct(#[\SensitiveParameter] string|array $url, mixed ...$options)
    {
        $this->url = new Secret($url);
        $this->options = self::named($options);
        $this->fake = FakeLocks::isNamedBy($url) ? FakeLocks::shared(...$options) : null;
        if ($this->fake === null && extension_loaded('distlock')) {
            try {
                // Reports a bad URL or option now.
                Lock::for('probe', $url, ...Waits::merge($this->options, []));
            } catch (\ValueError | \TypeError $error) {
                $ours = ['DistLock\Lock::for' => __METHOD__, 'Argument #2 ($url)' => 'Argument #1 ($url)'];
                throw new ($error::class)(strtr($error->getMessage(), $ours));
            }
        }
    }

    /**
     * A new lock that is not held yet. Each one is an owner of its own.
     *
     * @param mixed ...$options those of Lock::for() and `wait`, by name
     * @throws MissingExtensionException
     */
    public function for(string $key, mixed ...$options): Lock
    {
        return $this->fake?->for($key, ...$options)
            ?? Lock::for($key, $this->url->reveal(), ...$this->withDefaults($options));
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
     * Locks, begins a transaction, runs $work($connection), commits and only then unlocks. Two such transactions on
     * one key never overlap and both commit, whatever happens to the lock's server.
     *
     * After a commit, a lost lock or a failed release is only an event. The work must not end the transaction, as by
     * committing, reconnecting or, on MySQL, changing the schema. On SQLite, a wait with no limit ends after the busy
     * timeout. In a Laravel test with RefreshDatabase, the transaction nests in that of the test.
     *
     * @template C of \PDO|DoctrineConnection|LaravelConnection
     * @template T
     * @param string|int|iterable<string|int> $keys
     * @param C $connection to MySQL, MariaDB, PostgreSQL or SQLite
     * @param callable(C): T $work throws to roll back
     * @param ?float $wait seconds, for this lock and the database's own together
     * @param mixed ...$options for each key, as in for()
     * @return T
     * @throws TimeoutException before the work has run
     * @throws LostException after a rollback, and never after a commit
     * @throws LockException if a transaction is open already, or the work ends this one
     */
    public function transaction(
        string|int|iterable $keys,
        \PDO|DoctrineConnection|LaravelConnection $connection,
        callable $work,
        ?float $wait = null,
        mixed ...$options,
    ): mixed {
        $keys = self::distinct(is_iterable($keys) ? $keys : [$keys]);
        $first = $this->for($keys[0] ?? throw new \ValueError('$keys must not be empty'), ...$options);
        $settings = $this->withDefaults($options);
        $transaction = new Transaction($connection, self::namesInDatabase($keys, $first));
        if (isset($settings['onLost'])) {
            $options['onLost'] = $transaction->untilDecided($settings['onLost']);
        }
        return $transaction->run(
            count($keys) === 1 ? $this->for($keys[0], ...$options) : $this->all($keys, ...$options),
            fn (): mixed => $work($connection),
            $wait,
            $wait ?? Waits::limit(Waits::retryLimit($settings)),
        );
    }

    /**
     * @param array<mixed> $options
     * @return array<string, mixed> for Lock::for()
     */
    protected function withDefaults(array $options): array
    {
        // A subclass need not call the constructor.
        return Waits::merge(self::named($options), $this->options ?? []);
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

    /**
     * Without the default prefix of Redis and Memcached, so that a name is the same on every lock server. A fake has
     * none, since its locks do not reach other processes.
     *
     * @param list<string> $keys
     * @return list<string>
     */
    private static function namesInDatabase(array $keys, Lock $lock): array
    {
        if ($lock instanceof FakeLock) {
            return [];
        }
        $prefix = $lock->__debugInfo()['prefix'];
        return array_map(fn (string $key): string => preg_replace('/^(lock:)+/', '', $prefix . $key), $keys);
    }
}
