--TEST--
The ACL rights on the Redis page are enough for a Cluster, also while a slot moves
--ENV--
NEEDS=redis7
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\Harness\{Expect, RedisCluster};

require __DIR__ . '/../support/bootstrap.php';

$page = file_get_contents(__DIR__ . '/../../docs/backends/redis.md');
preg_match('/^ACL SETUSER .*$/m', $page, $command);
preg_match('/^\| `(\+.*)` \| Cluster \|$/m', $page, $rights);

$cluster = new RedisCluster();
foreach ($cluster->nodes as $node) {
    $node->call(...explode(' ', "$command[0] " . stripslashes($rights[1])));
}
$lock = new RedisLock('app:key', str_replace('://', '://app:secret@', $cluster->url()));
Expect::true($lock->tryLock() && $lock->unlock());
$cluster->beginMigration('app:key');
Expect::true($lock->tryLock() && $lock->unlock());
echo "done\n";
?>
--EXPECT--
done
