<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** A private etcd cluster. It has a leader once constructed. */
final class EtcdCluster
{
    /** @var list<EtcdServer> */
    public readonly array $members;

    /** The first member's. */
    public readonly int $port;

    private readonly Peer $links;

    /**
     * @param list<string> $flags for every member
     * @param float $election seconds without a leader before an election. Up to 1.3, the shortest lease stays 2 s
     * @param bool $partitions pass the members' traffic through a relay, for isolate()
     */
    public function __construct(int $size = 3, array $flags = [], float $election = 1.3, bool $partitions = false)
    {
        $flags = [...$flags, '--heartbeat-interval', 100, '--election-timeout', (int) ($election * 1000)];
        $this->members = array_map(fn (int $index) => new EtcdServer($index, $size, $flags), range(0, $size - 1));
        $this->port = $this->members[0]->port;
        $links = [];
        foreach ($this->members as $from) {
            foreach (array_filter($this->members, fn (EtcdServer $to) => $to !== $from) as $to) {
                $links[] = [$from->index, $to->index, $from->peerSocket($to->index), $to->peerSocket($to->index)];
            }
        }
        if ($partitions) {
            $this->links = new Peer(environment: ['DISTLOCK_NO_VALGRIND' => '1']);
            $this->links->begin(fn (PeerContext $context) => (new EtcdLinks($links))->serve($context));
            $this->links->hear();
        } else {
            array_map(fn (array $link) => symlink($link[3], $link[2]), $links);
        }
        foreach ($this->members as $member) {
            Clock::until(fn () => str_contains($member->log(), 'serving client traffic'), 'etcd to elect');
        }
    }

    /** Its URL has these members in this order, or else all. */
    public function backend(EtcdServer ...$members): Backend
    {
        $store = new EtcdNamespace(array_column($members ?: $this->members, 'port'));
        return new Backend('etcd', [$store->url()], [$store]);
    }

    /** With a Proxy in front of each member. */
    public function proxied(): Backend
    {
        $proxies = array_map(fn (EtcdServer $member) => new Proxy($member->port), $this->members);
        $url = (new EtcdNamespace(array_column($proxies, 'port')))->url();
        return new Backend('etcd', [$url], $this->backend()->stores, $proxies);
    }

    public function client(): EtcdClient
    {
        return new EtcdClient($this->port);
    }

    /** @return list<EtcdServer> the leader, then the others */
    public function leaderFirst(): array
    {
        $find = fn () => current(array_filter($this->members, fn (EtcdServer $member) => $member->isLeader()));
        $leader = Clock::until($find, 'a leader');
        return [$leader, ...array_filter($this->members, fn (EtcdServer $member) => $member !== $leader)];
    }

    /** Cuts these members off from all others, and mends every other link. Clients still reach them. */
    public function isolate(EtcdServer ...$members): void
    {
        $this->links->tell(array_column($members, 'index'));
        $this->links->hear();
    }
}
