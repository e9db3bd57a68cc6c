--TEST--
An error that repeats a command's arguments does not bring a chosen token into the message
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Expect, RedisServer};

require __DIR__ . '/../support/bootstrap.php';

$servers = [new RedisServer(['rename-command SET ""']), new RedisServer(['rename-command SET ""'])];
$urls = array_map(fn (RedisServer $server) => $server->url(), $servers);

foreach ([new RedisLock('key', $urls[0], token: 'hunter2'), new RedLock('key', $urls, token: 'hunter2')] as $lock) {
    $message = Expect::throws(BackendException::class, $lock->tryLock(...), 'unknown command')->getMessage();
    Expect::false(str_contains($message, 'hunter2'), $message);
}
echo "done\n";
?>
--EXPECT--
done
