--TEST--
A release tells a waiter to enter only in the waiter's own epoch, past its grace, and on the waiter's own server
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, RedisQueue, RedisServer};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start('redis');
[$redis, $queue, $lock] = [$backend->stores[0], RedisQueue::of($backend, 'key'), $backend->lock('key')];
$replica = new RedisServer(["replicaof 127.0.0.1 $redis->port"]);
$redis->call('CONFIG', 'SET', 'repl-diskless-sync-delay', '0');
Clock::until(fn () => $replica->info('master_link_status') === 'up', 'the replica');
$settled = $redis->get($redis::MARKER);

// A real waiter's entry, which stays punctual and has its subscriber where the test wants it.
$lock->lock();
$waiter = $queue->join($backend->remoteLock('key'));
$waiter->process->kill();
[$tickets, $entries] = [$queue->sideKey('queue'), $queue->sideKey('waiters')];
[$ticket] = $redis->call('ZRANGE', $tickets, 0, 0);
$token = strtok($ticket, ' ');
$lock->unlock();

$cases = [
    'all is well' => [$redis, $settled, $token],
    'a grace' => [$redis, str_replace('settled', 'young', $settled), $ticket],
    'another epoch' => [$redis, '0123456789abcdef' . substr($settled, 16), $ticket],
    'no marker' => [$redis, null, $ticket],
    'a master that has become a replica' => [$replica, $settled, $ticket],
];
foreach ($cases as $case => [$listensOn, $marker, $expected]) {
    $subscriber = stream_socket_client("tcp://{$listensOn->address()}");
    $channel = 'wake' . crc32($case);
    fwrite($subscriber, "SUBSCRIBE $channel\r\n");
    $readLines = fn (int $count) => array_map(fn () => rtrim(fgets($subscriber)), range(1, $count));
    $readLines(6);

    $redis->set($redis::MARKER, $settled);
    $redis->call('DEL', $backend->nameOf('key'));
    $holder = $backend->lock('key');
    $holder->lock();
    $redis->call('ZADD', $tickets, 1, $ticket);
    $redis->call('HSET', $entries, $ticket, (time() + 3600) . "000 exclusive p$channel");
    $marker === null ? $redis->call('DEL', $redis::MARKER) : $redis->set($redis::MARKER, $marker);
    $holder->unlock();
    Expect::same($expected, $readLines(7)[6], $case);
}
echo "done\n";
?>
--EXPECT--
done
