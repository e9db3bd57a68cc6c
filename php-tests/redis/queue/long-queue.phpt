--TEST--
A release runs the same commands with 500 waiters as with 5
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\Harness\{Backend, Expect, RedisQueue};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start('redis');
$redis = $backend->stores[0];

$commandsOfRelease = function (int $length) use ($backend, $redis): int {
    $lock = $backend->lock("key-$length");
    // An attached hold leaves no note, whose commands would be counted too.
    $redis->call('SET', $lock->key(), 'token', 'PX', 3600000);
    Expect::true($lock->resume('token', keepToken: true));
    $queue = new RedisQueue($redis, $lock->key());
    $model = $queue->join($backend->remoteLock($lock->key()));
    [$order, $details] = [$queue->sideKey('queue'), $queue->sideKey('waiters')];
    $model->process->kill();

    // Entries of waiters that poll, in the stored format, in place of 500 processes.
    $client = $redis->client();
    $client->call('DEL', $order, $details);
    foreach (range(1, $length) as $rank) {
        $client->call('ZADD', $order, $rank, "ticket-$rank");
        $client->call('HSET', $details, "ticket-$rank", 1000 * (time() + 3600) . ' exclusive ');
    }
    $before = $redis->info('total_commands_processed');
    $lock->unlock();
    $commands = $redis->info('total_commands_processed') - $before;
    Expect::same($length - 1, $queue->length());
    return $commands;
};
Expect::same($commandsOfRelease(5), $commandsOfRelease(500));
echo "done\n";
?>
--EXPECT--
done
