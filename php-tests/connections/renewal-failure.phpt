--TEST--
A loss names the reason why renewal failed, in its exception and in an error event
--FILE--
<?php

use DistLock\LostException;
use DistLock\Harness\{Clock, Expect, RedisServer};

require __DIR__ . '/../support/bootstrap.php';

$redis = new RedisServer();
$redis->call('ACL', 'SETUSER', 'app', 'on', '>secret', '~*', '&*', '+@all');
$lock = new RedisLock('key', "redis://app:secret@{$redis->address()}", ttl: Clock::scaled(1), renew: true);
DistLock\listen(function (DistLock\Event $event) use (&$events) {
    $events[$event->type] = $event->message;
});
$work = function () use ($redis, $lock) {
    $redis->call('ACL', 'SETUSER', 'app', 'resetkeys');
    Clock::until(fn () => $lock->remaining() === 0.0, 'the loss');
};
$lost = Expect::throws(LostException::class, fn () => $lock->synchronized($work), 'could not be renewed');
Expect::contains('NOPERM', $lost->getMessage());
Expect::same(['acquired', 'error', 'lost'], array_keys($events));
Expect::same([null, $lost->getMessage()], [$events['acquired'], $events['lost']]);
Expect::contains('NOPERM', $events['error']);
echo "done\n";
?>
--EXPECT--
done
