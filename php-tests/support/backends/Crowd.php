<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** Processes that take one lock over and over, under a Witness, while a test does things to its servers. */
final class Crowd
{
    /** @var list<Peer> */
    private array $peers = [];

    private readonly Witness $witness;

    /**
     * @param list<'lock'|'fence'|'read'|'promote'> $roles one for each process
     * @param array<string, mixed> $options of the lock
     * @param bool $outages whether BackendException and LostException are to be expected
     */
    public function __construct(
        Backend $backend,
        private readonly string $key,
        array $roles,
        private readonly array $options = [],
        private readonly bool $outages = false,
    ) {
        $this->witness = new Witness($options['permits'] ?? 1);
        array_map(fn (string $role) => $this->add($backend, $role), $roles);
    }

    public function add(Backend $backend, string $role): void
    {
        [$key, $options] = [$this->key, $this->options];
        $worker = new CrowdWorker($this->witness, $role, $this->outages);
        $peer = $this->peers[] = new Peer($backend->ini);
        $peer->begin(fn (PeerContext $context) => $worker->work($backend->lock($key, ...$options), $context));
    }

    /** Returns once every process has held the lock this many more times, so it fails if one starves. */
    public function awaitTurns(int $turns): void
    {
        array_map(fn (Peer $peer) => $peer->tell($turns), $this->peers);
        array_map(fn (Peer $peer) => $peer->hear(), $this->peers);
    }

    public function stop(): void
    {
        array_map(fn (Peer $peer) => $peer->tell(null), $this->peers);
        array_map(fn (Peer $peer) => $peer->result(), $this->peers);
    }
}
