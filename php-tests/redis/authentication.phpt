--TEST--
Passwords and ACL users work, and a refusal names its cause
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Clock, Expect, RedisServer};

require __DIR__ . '/../support/bootstrap.php';

$redis = new RedisServer(password: 'p@ss:w/rd %');
$redis->call('ACL', 'SETUSER', 'app', 'on', '>app secret', '~app:*', '+@read', '+@write', '+@scripting');
$at = $redis->address();
$app = "redis://app:app%20secret@$at";

Expect::true((new RedisLock('key', $redis->url()))->synchronized(fn ($lock) => $lock->isHeld()));
$lock = new RedisLock('key', $app, prefix: 'app:', ttl: Clock::scaled(1.5), renew: true);
$lock->lock();
$waiter = new RedisLock('app:key', $app);
Expect::false($waiter->lock(Clock::scaled(2)), 'renewal logs in too');
Expect::same([true, true], [$lock->extend(), $lock->unlock()]);

$refusals = ["redis://$at" => 'NOAUTH', "redis://:wrong@$at" => 'WRONGPASS', "redis://app:wrong@$at" => 'WRONGPASS'];
foreach ($refusals + [$app => 'NOPERM'] as $url => $cause) {
    $error = Expect::throws(BackendException::class, (new RedisLock('key', $url))->lock(...), $cause, $url);
    Expect::contains($at, $error->getMessage());
}
echo "done\n";
?>
--EXPECT--
done
