--TEST--
A MultiLock has one deadline for all members, and never returns with an expired one
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\MultiLock;
use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redis');
$redis = $backend->stores[0];

// Each key comes free within the wait, counted from the one before; the last is far too late in all.
$keys = range('a', 'h');
foreach ($keys as $index => $key) {
    $redis->call('SET', $key, 'theirs', 'PX', (int) Clock::scaled(600 * ($index + 1)));
}
Expect::false((new MultiLock(...array_map($backend->lock(...), $keys)))->lock(Clock::scaled(1)));
Expect::same(null, $redis->get('a'));

$redis->wipe();
$redis->call('SET', 'b', 'theirs', 'PX', (int) Clock::scaled(1500));
$brief = $backend->lock('a', ttl: Clock::scaled(1), renew: false);
$multi = new MultiLock($brief, $backend->lock('b', ttl: 600));
Expect::true($multi->lock());
Expect::same($brief->token(), $redis->get('a'), 'taken again after it ran out during the wait');
Expect::between(0.001, Clock::scaled(1), $multi->remaining());
Expect::true($multi->extend(300));
Expect::between(250, 300, $multi->remaining());
Expect::true($multi->unlock());
echo "done\n";
?>
--EXPECT--
done
