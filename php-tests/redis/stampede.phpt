--TEST--
When a cache entry expires under 64 workers, one rebuilds it and all get its value
--ENV--
NEEDS=pcntl
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\Harness\{Expect, RedisQueue, RedisServer};

require __DIR__ . '/../support/bootstrap.php';

$redis = new RedisServer();
$queue = new RedisQueue($redis, 'rebuild');

$children = [];
while (count($children) < 64) {
    $children[] = pcntl_fork() ?: exit((int) ('fresh' !== (new RedisLock('rebuild', $redis->url()))->remember(
        fn () => $redis->get('entry'),
        function () use ($redis, $queue) {
            $redis->call('INCR', 'builds');
            $queue->await(63);
            $redis->set('entry', 'fresh');
            return 'fresh';
        },
    )));
}
foreach ($children as $child) {
    pcntl_waitpid($child, $status);
    Expect::same(0, $status);
}
Expect::same('1', $redis->get('builds'));
echo "done\n";
?>
--EXPECT--
done
