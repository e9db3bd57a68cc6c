--TEST--
A fatal error leaks no descriptor of a Fiber that is suspended inside a call
--ENV--
NEEDS=fpm
--FILE--
<?php

use DistLock\MultiLock;
use DistLock\Harness\{Backend, Clock, Expect, FpmPool, Usage};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$pool = new FpmPool();
$worker = $pool->run(fn () => print getmypid());
$strand = function (string $place) use ($backend) {
    $suspend = fn () => Fiber::suspend(print 'suspended');
    $suspendOn = fn ($name) => DistLock\listen(fn ($event) => "$event->type $event->key" === $name && $suspend());
    [$lock, $other] = [$backend->lock('key', onTimeout: $suspend), $backend->lock('other', onTimeout: $suspend)];
    $rival = $backend->lock($place === 'onTimeout' ? 'other' : 'key');
    $fiber = new Fiber(fn () => match ($place) {
        'synchronized' => $lock->synchronized($suspend),
        'after unlock' => $lock->synchronized(fn () => $lock->unlock() && $suspend()),
        'remember' => $lock->remember(fn () => null, $suspend),
        'MultiLock' => (new MultiLock($lock, $other))->synchronized($suspend),
        'acquired' => [$suspendOn('acquired other'), (new MultiLock($lock, $other))->lock()],
        'released' => [$suspendOn('released key'), $lock->lock(), $lock->unlock()],
        'onTimeout' => [$rival->lock(), $lock->synchronized(fn () => $other->lock(0))],
        'waiting' => [$rival->lock(), DistLock\suspendWith($suspend), $lock->lock(600)],
        'promote' => [$rival->lockShared(), $lock->lockShared(), $lock->promote(0)],
    });
    $fiber->start();
    eval('function strlen() {}');
};
$descriptorsAfter = function (int $requests, string $place) use ($pool, $strand, $worker): int {
    while ($requests-- > 0) {
        $output = $pool->run(fn () => $strand($place));
        Expect::matches('/^suspended\s*Fatal error: Cannot redeclare/', $output, $place);
    }
    // The pool has one worker, so this request starts after the last one is over.
    return (int) $pool->run(fn () => print count(Usage::descriptors($worker)));
};

// Connections that open late, such as those for renewal, stay well below one for each request.
$requests = 6 + 2 * count($backend->urls);
$places = ['synchronized', 'after unlock', 'remember', 'MultiLock', 'acquired', 'released', 'onTimeout', 'waiting'];
foreach ([...$places, ...($backend->has('readers') ? ['promote'] : [])] as $place) {
    $before = $descriptorsAfter(2, $place);
    Expect::between(1, $before + $requests / 2, $descriptorsAfter($requests, $place), $place);
    Expect::true($backend->canLock('key', Clock::scaled(10)) && $backend->canLock('other', Clock::scaled(10)), $place);
}
echo "done\n";
?>
--EXPECT--
done
