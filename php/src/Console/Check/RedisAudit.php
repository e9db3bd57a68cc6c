<?php

declare(strict_types=1);

namespace DistLock\Console\Check;

final class RedisAudit implements Audit
{
    public function __construct(private readonly bool $isQuorum)
    {
    }

    public function warnings(ServerUrl $url): iterable
    {
        $hasSentinel = str_ends_with($url->scheme, '+sentinel');
        $hosts = $hasSentinel ? [self::primary($url)] : $url->hosts;
        $awaitsReplicas = (int) ($url->option('replicas') ?? $hasSentinel) > 0;
        foreach ($hosts as $host) {
            $user = $url->option('username', 'user') ?? $url->user;
            $redis = self::connect($url, $host, 6379, $user, $url->option('password', 'auth') ?? $url->password);
            foreach ($this->warningsOf($redis, $awaitsReplicas) as $warning) {
                yield ($host === $url->name() ? '' : "node $host: ") . $warning;
            }
        }
    }

    /** @return iterable<string> */
    private function warningsOf(Connection $redis, bool $awaitsReplicas): iterable
    {
        // INFO rather than CONFIG where possible: managed services refuse the latter.
        preg_match_all('/^(\w+):(.*?)\r?$/m', (string) $redis->call('INFO'), $fields);
        $info = array_combine($fields[1], $fields[2]);
        $policy = $info['maxmemory_policy'] ?? throw new \RuntimeException('INFO shows no maxmemory_policy');
        if ($policy !== 'noeviction' && ($info['maxmemory'] ?? null) !== '0') {
            yield "maxmemory-policy is $policy, so a full server evicts held locks; set it to noeviction";
        }
        if (($info['connected_slaves'] ?? '0') !== '0' && !$awaitsReplicas) {
            yield 'a failover can forget a lock that its replicas have not received; add replicas=1 to the URL';
        }
        if (!$this->isQuorum) {
            return;
        }
        if (($info['role'] ?? 'master') !== 'master') {
            yield 'it is a replica, and a quorum needs independent primaries';
        }
        $hasLog = ($info['aof_enabled'] ?? '0') === '1';
        if (!$hasLog || ($redis->call('CONFIG', 'GET', 'appendfsync')[1] ?? '') !== 'always') {
            yield 'it can forget locks in a crash; set appendonly yes and appendfsync always,'
                . ' or keep a crashed node down for the longest lease';
        }
    }

    private static function primary(ServerUrl $url): string
    {
        $failure = null;
        foreach ($url->hosts as $host) {
            try {
                $user = $url->option('sentinel_user') ?? '';
                $address = self::connect($url, $host, 26379, $user, $url->option('sentinel_password') ?? '')
                    ->call('SENTINEL', 'get-master-addr-by-name', $url->path[0] ?? '');
                if (is_array($address)) {
                    return str_contains($address[0], ':') ? "[$address[0]]:$address[1]" : "$address[0]:$address[1]";
                }
            } catch (\RuntimeException $failure) {
                // The next Sentinel may answer.
            }
        }
        throw $failure ?? new \RuntimeException('no Sentinel knows the primary');
    }

    private static function connect(
        ServerUrl $url,
        string $host,
        int $defaultPort,
        string $user,
        #[\SensitiveParameter] string $password,
    ): Connection {
        $redis = new Connection($url, $host, $defaultPort);
        // A lone word before the @ is a password.
        $credentials = array_filter([$user, $password], fn (string $part): bool => $part !== '');
        if ($credentials !== []) {
            $redis->call('AUTH', ...$credentials);
        }
        return $redis;
    }
}
