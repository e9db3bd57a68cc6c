--TEST--
Holders keep their locks through a crash whose snapshot brings old keys back
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redis')->withOptions('grace=' . Clock::scaled(2));
$redis = $backend->stores[0];
$keys = ['after a writer', 'after readers', 'shorter', 'reader', 'permit', 'attached', 'foreign'];
$make = fn (string $key) => $backend->lock($key, ttl: 300, permits: $key === 'permit' ? 2 : 1);
[$old, $new] = [array_combine($keys, array_map($make, $keys)), array_combine($keys, array_map($make, $keys))];
$old[] = $make('permit');
unset($old['foreign'], $old['shorter']);
array_walk($old, fn ($lock, $key) => $key === 'after readers' ? $lock->lockShared() : $lock->lock());
$new['shorter']->lock();
($demoted = $backend->lock('demoted', token: 'chosen'))->lock();
$redis->set('lock:foreign', 'theirs');
$redis->call('SAVE');

array_map(fn ($lock) => $lock->unlock(), $old);
$redis->call('DEL', 'lock:foreign');
$new['shorter']->extend(3000);
$demoted->demote();
foreach (array_diff_key($new, ['shorter' => 1]) as $key => $lock) {
    Expect::true($key === 'reader' ? $lock->lockShared() : $lock->lock());
}
$new['attached']->disown();
$redis->restart();

Expect::true($backend->canLock('free'));
Expect::between(2500, 3100, $new['shorter']->holder()->remaining);
Expect::true($demoted->isHeld() && $demoted->unlock());
Expect::lost(array_pop($new));
Expect::same('theirs', $redis->get('lock:foreign'), 'another library may have taken it');
array_walk($new, fn ($lock, $key) => Expect::true($lock->isHeld() && $lock->unlock(), $key));
echo "done\n";
?>
--EXPECT--
done
