--TEST--
A fatal error while a Fiber is suspended in an attempt leaves no key taken and no descriptor open
--ENV--
NEEDS=fpm
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, FpmPool, Usage};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$pool = new FpmPool();
$worker = $pool->run(fn () => print getmypid());
$patience = Clock::scaled(5);

// The Fiber is left in its nth suspension, until the server has had time to grant what was sent.
$strand = function (string $way, int $suspension) use ($backend) {
    $options = $backend->has('lease') ? ['ttl' => 600] : [];
    $lock = $backend->lock('key', ...$options, ...($way === 'chosen token' ? ['token' => 'mine'] : []));
    $rival = $backend->lock('key');
    $rival->lock() && $rival->unlock();
    if (str_contains($way, 'promote')) {
        $lock->lockShared();
        $way === 'promote' || $rival->lockShared();
    }
    DistLock\suspendWith(function ($stream, float $seconds) use (&$suspension) {
        [$read, $none] = [[$stream], null];
        stream_select($read, $none, $none, 0, 20_000);
        --$suspension > 0 || Fiber::suspend();
    });
    $fiber = new Fiber(fn () => str_contains($way, 'promote') ? $lock->promote(600) : $lock->lock(600));
    $fiber->start();
    eval('function strlen() {}');
};
// The pool has one worker, so this request starts after the last one is over.
$countDescriptors = fn () => print count(Usage::descriptors($worker));
$descriptors = fn (): int => (int) $pool->run($countDescriptors);

$ways = ['lock', ...($backend->has('lease') ? ['chosen token'] : [])];
foreach ([...$ways, ...($backend->has('readers') ? ['promote', 'wait to promote'] : [])] as $way) {
    $requests = 6 + 2 * count($backend->urls);
    for ($request = -2; $request < $requests; $request++) {
        $before = $request === 0 ? $descriptors() : $before ?? 0;
        $suspension = 1 + abs($request) % 3;
        Expect::contains('Cannot redeclare', $pool->run(fn () => $strand($way, $suspension)), $way);
        Expect::true($backend->canLock('key', $patience), "$way, in suspension $suspension");
    }
    // Connections that open late, such as those for renewal, stay well below one for each request.
    Expect::between(1, $before + $requests / 2, $descriptors(), $way);
}
echo "done\n";
?>
--EXPECT--
done
