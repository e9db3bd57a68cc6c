<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** The waiters for one key in etcd. */
final class EtcdQueue extends Queue
{
    public function __construct(private readonly EtcdNamespace $store, private readonly string $key)
    {
    }

    public function length(): int
    {
        return count(preg_grep('/^waiting /', $this->store->client()->entries("{$this->store->path}$this->key/")));
    }
}
