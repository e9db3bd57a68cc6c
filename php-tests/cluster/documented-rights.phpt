--TEST--
The ACL rights on the Redis page are enough for a Cluster, also while a slot moves
--ENV--
NEEDS=redis7
--FILE--
<?php

use DistLock\Harness\{Expect, RedisCluster};

require __DIR__ . '/../support/bootstrap.php';

$page = file_get_contents(__DIR__ . '/../../docs/backends/redis.md');
preg_match_all('/^ACL SETUSER app (.*)$/m', $page, $commands);
preg_match('/^\| `(\+.*)` \| Cluster \|$/m', $page, $rights);

$cluster = new RedisCluster();
foreach ($cluster->nodes as $node) {
    $node->call(...explode(' ', 'ACL SETUSER app ' . implode(' ', $commands[1]) . ' ' . stripslashes($rights[1])));
}
$url = str_replace('://', '://app:secret@', $cluster->url());
Expect::same([], DistLock\check($url));
$lock = new RedisLock('key', $url);
Expect::true($lock->tryLock() && $lock->unlock());
$cluster->beginMigration('lock:key');
Expect::true($lock->tryLock() && $lock->unlock());
echo "done\n";
?>
--EXPECT--
done
