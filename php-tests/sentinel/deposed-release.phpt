--TEST--
A release on a deposed master also frees the key on its successor
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\Harness\{Expect, SentinelGroup};

require __DIR__ . '/../support/bootstrap.php';

$group = new SentinelGroup();
$lock = new RedisLock('key', $group->url(), ttl: 600);
$lock->lock();

$old = $group->failOver();
Expect::same(['master', $lock->token()], [$old->info('role'), $group->get('key')]);
Expect::true($lock->unlock());
Expect::same(null, $group->get('key'));
echo "done\n";
?>
--EXPECT--
done
