--TEST--
A program that has taken the steps of the changelog behaves on this build as it did on the release
--ENV--
NEEDS=release
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, Peer, TempDir};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$ini = ['distlock.prefix' => ''];
$builds = ['release' => ['extension' => getenv('DISTLOCK_RELEASE_EXTENSION')] + $ini, 'this build' => $ini];
[$hasLeases, $directory] = [$backend->has('lease'), TempDir::create()];
foreach ($builds as $build => $ini) {
    $rival = $backend->lock('busy', prefix: '');
    $rival->lock();
    $peer = new Peer($ini);
    $peer->begin(function ($context) use ($backend, $hasLeases, $directory) {
        [$lock, $busy] = [$backend->lock('key'), $backend->lock('busy')];
        $results['name'] = $lock->synchronized(fn () => $lock->holder()->key);
        $results['tested'] = $busy->lock(0.01) || $busy->tryLock();
        $results['wrapped'] = $lock->remember(fn () => [false], fn () => ['built']);
        $results['iterated'] = $lock->synchronized(fn () => iterator_to_array((fn () => yield 1)()));
        $results['absolute'] = (new CacheLock('key', "$directory/locks"))->synchronized(fn () => true);
        if ($hasLeases) {
            $fixed = $backend->lock('fixed', ttl: Clock::scaled(1.5), renew: false);
            $fixed->lock();
            Clock::until(fn () => $fixed->remaining() === 0.0, 'the fixed lease to end');
            try {
                $results['caught'] = $fixed->unlock();
            } catch (DistLock\LostException) {
                $results['caught'] = false;
            }
        }
        set_time_limit(1);
        $context->tell($results);
        return $busy->lock(wait: INF) && $busy->unlock();
    });
    $expected = ['name' => 'key', 'tested' => false, 'wrapped' => [false], 'iterated' => [1], 'absolute' => true];
    Expect::same($expected + ($hasLeases ? ['caught' => false] : []), $peer->hear(), $build);
    Expect::true($peer->staysBusy(1.5), "$build: wait: INF outlasts max_execution_time");
    Expect::true($rival->unlock() && $peer->result(), $build);
}
echo "done\n";
?>
--EXPECT--
done
