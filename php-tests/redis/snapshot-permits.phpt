--TEST--
No more permits are reclaimed after a snapshot than there are, even by holders who were broken just before
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redis')->withOptions('grace=' . Clock::scaled(2));
$broken = [$backend->remoteLock('key', permits: 2), $backend->remoteLock('key', permits: 2)];
foreach ($broken as $holder) {
    $holder->lock();
    $holder->process->freeze();
}
$next = $backend->lock('key', permits: 2);
Expect::true($next->forceUnlock() && $next->tryLock());

$backend->eachStore(fn ($store) => [$store->call('SAVE'), $store->restart()]);
array_map(fn ($holder) => $holder->process->thaw(), $broken);
$holders = fn () => count(array_filter([$next, ...$broken], fn ($holder) => $holder->isHeld()));
Clock::until(fn () => $holders() < 3, 'one of them to be told');
Expect::true($backend->canLock('free'), 'after the grace');
Expect::same(2, $holders());
echo "done\n";
?>
--EXPECT--
done
