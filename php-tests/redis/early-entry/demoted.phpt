--TEST--
No waiter enters on a message that reaches it through a demoted master
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, RedisClient, RedisQueue, RedisServer};

require __DIR__ . '/../../support/bootstrap.php';

$master = new RedisServer(['repl-diskless-sync-delay 0']);
$demoted = new RedisServer(["replicaof 127.0.0.1 $master->port"]);
Clock::until(fn () => $demoted->info('master_link_status') === 'up', 'the replica to follow');

// A real waiter's entry, kept alive and with its subscriber moved, so that the test need not fit between two looks.
$backend = new Backend('redis', [$master->url()], [$master]);
$queue = new RedisQueue($master, 'key');
($holder = $backend->lock('key'))->lock();
$waiter = $queue->join($backend->remoteLock('key'));
[$tickets, $entries] = [$queue->sideKey('queue'), $queue->sideKey('waiters')];
[$ticket, $entry] = $master->call('HGETALL', $entries);
[$look, $mode, $channel] = explode(' ', $entry);
$waiter->process->kill();
Clock::until(fn () => $master->call('PUBSUB', 'NUMSUB', substr($channel, 1))[1] === 0, 'the waiter to go');
$master->call('DEL', $tickets, $entries);
$master->call('ZADD', $tickets, 1, $ticket);
$master->call('HSET', $entries, $ticket, ($look + 600_000) . " $mode $channel");
$subscriber = new RedisClient($demoted->port);
$subscriber->call('SUBSCRIBE', substr($channel, 1));

Expect::true($holder->unlock());
Expect::same(null, $master->get('key'), 'the master takes the waiter for dead');
Expect::same($ticket, $subscriber->read()[2], 'so the message must promise no grant');
echo "done\n";
?>
--EXPECT--
done
