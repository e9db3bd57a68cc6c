--TEST--
Symfony's and Predis's spellings of a Sentinel group and a Cluster work as they are
--ENV--
NEEDS=redis7
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\Harness\{Expect, RedisCluster, SentinelGroup, Server};

require __DIR__ . '/../support/bootstrap.php';

[$group, $cluster] = [new SentinelGroup(), new RedisCluster()];
$sentinel = $group->sentinels[0]->address();
[$first, $second] = array_map(fn (Server $node) => $node->address(), $cluster->nodes);
$guarded = new SentinelGroup(password: 'master', sentinelPassword: 'watch');
$open = new SentinelGroup(password: 'master');
[$guard, $unguarded] = [$guarded->sentinels[0]->address(), $open->sentinels[0]->address()];
$same = new SentinelGroup(password: 'both', sentinelPassword: 'both');
$spellings = [
    "redis:?host[{$same->sentinels[0]->address()}]&auth=both&redis_sentinel=locks" => $same,
    "redis:master@?host[$guard]&auth=watch&redis_sentinel=locks" => $guarded,
    "redis://default:master@$guard?auth[]=default&auth[]=watch&sentinel_master=locks" => $guarded,
    "redis:?host[$unguarded]&auth=master&redis_sentinel=locks" => $open,
    "tcp://$sentinel?replication=sentinel&service=locks" => $group,
    "tcp://$first?cluster=redis" => $cluster,
    "redis:?host[$sentinel]&redis_sentinel=locks" => $group,
    "redis://$sentinel?redis_sentinel=locks" => $group,
    "redis:?host[$first]&host[$second]&redis_cluster=1" => $cluster,
    "redis://$first?redis_cluster=true" => $cluster,
];
foreach ($spellings as $url => $store) {
    $lock = new RedisLock('a', $url);
    Expect::true($lock->tryLock(), $url);
    Expect::same($lock->token(), $store->get('a'), $url);
    Expect::true($lock->unlock());
}
echo "done\n";
?>
--EXPECT--
done
