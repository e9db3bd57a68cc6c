--TEST--
scripts/demo needs no server, runs on Redis, and explains a server that it cannot use
--ENV--
NEEDS=pcntl
--FILE--
<?php

use DistLock\Harness\{Expect, Port, Process, RedisServer};

require __DIR__ . '/../support/bootstrap.php';

$demo = __DIR__ . '/../../scripts/demo';

[$status, $output] = Process::run([$demo]);
Expect::matches('/^With CacheLock: +sold 100 of 100/m', $output);
Expect::same(0, $status);

[$status, $output] = Process::run([$demo, ($redis = new RedisServer())->url()]);
Expect::matches('/^With RedisLock: +sold 100 of 100/m', $output);
Expect::same([0, []], [$status, $redis->keys()]);

$dead = '127.0.0.1:' . Port::reserve();
[$status, $output] = Process::run([$demo, "redis://$dead"]);
Expect::same([2, 1], [$status, substr_count($output, "\n")], $output);
Expect::contains($dead, $output);
echo "done\n";
?>
--EXPECT--
done
