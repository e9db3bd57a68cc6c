<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** The records of once() as the stores have them. */
final class Records
{
    /** @return list<string> one for each store that has it */
    public static function of(Backend $backend): array
    {
        return array_column(self::find($backend), 0);
    }

    /** Overwrites every one, and keeps it alive. */
    public static function replace(Backend $backend, string $bytes): void
    {
        array_map(fn (array $found) => $found[1]($bytes), self::find($backend));
    }

    /** @return list<array{string, callable(string): mixed}> each with the function that overwrites it */
    private static function find(Backend $backend): array
    {
        return array_merge(...$backend->eachStore(fn (Store $store) => iterator_to_array(self::in($store), false)));
    }

    private static function in(Store $store): \Generator
    {
        yield from match (true) {
            $store instanceof Directory => self::inDirectory($store),
            $store instanceof Database => self::inDatabase($store->pdo()),
            $store instanceof EtcdNamespace => self::inEtcd($store),
            $store instanceof MemcachedServer => self::inMemcached($store),
            $store instanceof SentinelGroup => self::in($store->master()),
            $store instanceof RedisCluster => array_merge(...array_map(self::inRedis(...), $store->masters())),
            $store instanceof RedisServer => self::inRedis($store),
        };
    }

    private static function inDirectory(Directory $directory): \Generator
    {
        foreach (glob("$directory->path/*.result") as $file) {
            $write = fn (string $bytes) => [file_put_contents($file, $bytes), touch($file, time() + 600)];
            yield [file_get_contents($file), $write];
        }
    }

    private static function inDatabase(\PDO $pdo): \Generator
    {
        $write = fn (string $bytes) => $pdo->prepare('UPDATE distlock_results SET record = ?')->execute([$bytes]);
        foreach ($pdo->query('SELECT record FROM distlock_results')->fetchAll(\PDO::FETCH_COLUMN) as $record) {
            yield [is_string($record) ? $record : stream_get_contents($record), $write];
        }
    }

    private static function inEtcd(EtcdNamespace $etcd): \Generator
    {
        $range = ['key' => base64_encode($etcd->path), 'range_end' => base64_encode("$etcd->path\xff")];
        $client = $etcd->client();
        foreach ($client->call('kv/range', $range)['kvs'] ?? [] as $pair) {
            if (str_ends_with(base64_decode($pair['key']), '~distlock~result')) {
                $write = fn (string $bytes) => $client
                    ->call('kv/put', ['key' => $pair['key'], 'value' => base64_encode($bytes)]);
                yield [base64_decode($pair['value'] ?? ''), $write];
            }
        }
    }

    /** Memcached's own listing may miss items, so this asks for "key" and the numbered keys that it can have had. */
    private static function inMemcached(MemcachedServer $server): \Generator
    {
        $socket = stream_socket_client("tcp://{$server->address()}");
        fwrite($socket, "stats\r\n");
        preg_match('/total_items (\d+)/', stream_get_line($socket, 1 << 16, "\r\nEND\r\n"), $stored);
        $names = array_map(
            fn (string $key) => '~distlock~result:' . hash('sha256', "lock:$key"),
            ['key', ...array_map(fn (int $number) => "key:$number", range(0, (int) $stored[1]))],
        );
        foreach (array_chunk($names, 1000) as $some) {
            fwrite($socket, 'get ' . implode(' ', $some) . "\r\n");
            while (preg_match('/^VALUE (\S+) \d+ (\d+)/', fgets($socket), $item)) {
                $record = substr(stream_get_contents($socket, $item[2] + 2), 0, -2);
                yield [$record, fn (string $bytes) => $server->set($item[1], $bytes)];
            }
        }
    }

    /** @return list<array{string, callable(string): mixed}> */
    private static function inRedis(RedisServer $server): array
    {
        $client = $server->client();
        $found = fn (string $key) => [(string) $client->call('GET', $key), fn ($bytes) => $server->set($key, $bytes)];
        return array_map($found, $client->call('KEYS', '*~distlock~result:*'));
    }
}
