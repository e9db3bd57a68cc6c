<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** One member of an EtcdCluster. It finds the others as sockets in its own directory. */
final class EtcdServer extends Server
{
    /** @param list<string> $flags */
    public function __construct(public readonly int $index, private readonly int $size, private readonly array $flags)
    {
        parent::__construct();
    }

    /** Where this member listens for the others, or where it looks for another. */
    public function peerSocket(int $index): string
    {
        return "$this->dir/member$index:0";
    }

    /** Whether it leads, in its own opinion. */
    public function isLeader(): bool
    {
        $status = (new EtcdClient($this->port))->tryCall('maintenance/status');
        return isset($status['leader']) && $status['leader'] === $status['header']['member_id'];
    }

    protected function command(): array
    {
        $scheme = in_array('--cert-file', $this->flags, true) ? 'https' : 'http';
        $members = array_map(fn (int $index) => "member$index=unix://member$index:0", range(0, $this->size - 1));
        // A killed member leaves its socket behind.
        @unlink($this->peerSocket($this->index));
        return [
            'env', '-C', $this->dir, Binary::find('DISTLOCK_ETCD', 'etcd'),
            '--name', "member$this->index", '--data-dir', 'data', '--initial-cluster', implode(',', $members),
            '--logger', 'zap',
            '--listen-peer-urls', "unix://member$this->index:0",
            '--initial-advertise-peer-urls', "unix://member$this->index:0",
            '--listen-client-urls', "$scheme://{$this->address()}",
            '--advertise-client-urls', "$scheme://{$this->address()}",
            '--unsafe-no-fsync', '--pre-vote', '--bcrypt-cost', 4, '--auto-compaction-retention', '1m',
            ...$this->flags,
        ];
    }
}
