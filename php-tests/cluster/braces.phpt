--TEST--
The queue, readers and fence() work for any key, braces included
--INI--
distlock.prefix=""
--ENV--
NEEDS=redis7
--FILE--
<?php

use DistLock\Harness\{Backend, Expect, Peer, RedisQueue};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('cluster');
$waiter = new Peer();
$keys = ['plain', '{a}', 'a{b}c', 'a{b', 'a}b', 'a{}b', '{}', '{', '}', '}{', '{{a}}', '{}{x}', '{a}{b}', "{\0\xff}\n"];

foreach (['', '{app}:', 'app{'] as $prefix) {
    foreach ($keys as $key) {
        $lock = $backend->lock($key, prefix: $prefix);
        $lock->lock();
        $fence = $lock->fence();
        Expect::same($lock->token(), $backend->stores[0]->get($prefix . $key));
        $waiter->begin(function () use ($backend, $key, $prefix): int {
            $lock = $backend->lock($key, prefix: $prefix);
            $lock->lockShared();
            $lock->promote();
            return $lock->fence();
        });
        RedisQueue::of($backend, $prefix . $key)->await(1);
        Expect::true($lock->unlock());
        Expect::true($waiter->result() > $fence, $prefix . $key);
    }
}
echo "done\n";
?>
--EXPECT--
done
