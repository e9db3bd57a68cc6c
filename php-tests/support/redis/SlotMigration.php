<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** The steps of "redis-cli --cluster reshard" for one slot, which a test can stop between. */
final class SlotMigration
{
    /** @param list<RedisServer> $nodes all masters of the Cluster */
    public function __construct(
        private readonly int $slot,
        public readonly RedisServer $source,
        public readonly RedisServer $target,
        private readonly array $nodes,
        private readonly ?string $password,
    ) {
        $target->call('CLUSTER', 'SETSLOT', $slot, 'IMPORTING', $source->call('CLUSTER', 'MYID'));
        $source->call('CLUSTER', 'SETSLOT', $slot, 'MIGRATING', $target->call('CLUSTER', 'MYID'));
    }

    public function moveKey(string $key): void
    {
        $timeout = (int) (1000 * Clock::patience());
        $auth = $this->password === null ? [] : ['AUTH', $this->password];
        $this->source->call('MIGRATE', '127.0.0.1', $this->target->port, $key, 0, $timeout, ...$auth);
    }

    /** Moves the remaining keys one by one, and hands the slot over. */
    public function finish(): void
    {
        while ($keys = $this->source->call('CLUSTER', 'GETKEYSINSLOT', $this->slot, 1)) {
            $this->moveKey($keys[0]);
        }
        $id = $this->target->call('CLUSTER', 'MYID');
        $this->awaitEqualEpochs();
        foreach ([$this->target, $this->source, ...$this->nodes] as $node) {
            $node->call('CLUSTER', 'SETSLOT', $this->slot, 'NODE', $id);
        }
    }

    /** A target that has not heard of the previous move would claim the slot with too low an epoch. */
    private function awaitEqualEpochs(): void
    {
        $epoch = fn (RedisServer $node) => (int) explode('current_epoch:', $node->call('CLUSTER', 'INFO'))[1];
        Clock::until(fn () => count(array_unique(array_map($epoch, $this->nodes))) === 1, 'the nodes to agree');
    }
}
