--TEST--
Renewal follows a failover while PHP does something else
--ENV--
NEEDS=redis7
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\Harness\{Clock, Expect, SentinelGroup};

require __DIR__ . '/../support/bootstrap.php';

$group = new SentinelGroup(replicas: 2);
$lock = new RedisLock('key', $group->url(), ttl: Clock::scaled(9), renew: true);
$lock->lock();
$expiry = fn () => $group->master()->call('PEXPIRETIME', 'key');
$first = $expiry();
Clock::until(fn () => $expiry() > $first, 'a renewal on the old master');

$group->killMaster();
$inherited = $expiry();
Clock::until(fn () => $expiry() > $inherited, 'a renewal on the new master');
Expect::same($lock->token(), $group->get('key'));
Expect::true($lock->unlock());
Expect::same(null, $group->get('key'));
echo "done\n";
?>
--EXPECT--
done
