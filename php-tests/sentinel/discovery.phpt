--TEST--
Any living sentinel names the master, and each way to fail is named without a password
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Expect, Port, RedisServer, SentinelGroup};

require __DIR__ . '/../support/bootstrap.php';

$group = new SentinelGroup(password: 'data-secret', sentinelPassword: 'sentinel-secret');
$sentinel = $group->sentinels[0]->address();
$dead = '127.0.0.1:' . Port::reserve();
$silent = new RedisServer();
$silent->freeze();
$url = fn (string $sentinels, string $path = 'locks') =>
    "redis+sentinel://:data-secret@$sentinels/$path?sentinel_password=sentinel-secret";

foreach (["$dead,$sentinel", "$sentinel, $dead", "{$silent->address()},$dead,$sentinel"] as $sentinels) {
    $lock = new RedisLock('key', $url($sentinels));
    Expect::true($lock->tryLock(), $sentinels);
    Expect::same($lock->token(), $group->get('key'));
    Expect::true($lock->unlock());
}

$lock = new RedisLock('key', $url($sentinel, 'locks/2'));
$lock->lock();
Expect::contains('expires=1', (string) $group->master()->info('db2'));

$failures = [
    $url($dead) => $dead,
    $url($sentinel, 'typo') => 'typo',
    str_replace('data-secret', 'bad-secret', $url($sentinel)) => 'WRONGPASS',
    str_replace('sentinel-secret', 'bad-secret', $url($sentinel)) => 'WRONGPASS',
    "redis+sentinel://:data-secret@$sentinel/locks" => 'NOAUTH',
];
foreach ($failures as $bad => $cause) {
    $error = Expect::throws(BackendException::class, (new RedisLock('other', $bad))->tryLock(...), $cause, $bad);
    Expect::lacks('secret', $error->getMessage());
}

$group->sentinels[0]->kill();
Expect::true($lock->unlock() && $lock->tryLock(), 'a known master needs no sentinel');
echo "done\n";
?>
--EXPECT--
done
