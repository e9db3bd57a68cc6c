--TEST--
onLost waits for a signal handler that interrupts the work, but not for one that began it
--ENV--
NEEDS=pcntl
--FILE--
<?php

use DistLock\{LostException, MultiLock};
use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redis');
$log = new ArrayObject();
$lock = $backend->lock('key', onLost: fn () => $log[] = 'lost');
$lose = function () use ($backend, $log) {
    $backend->lock('key')->forceUnlock();
    array_map(fn () => null, range(1, 10));
    $log[] = 'went on';
};
$inHandler = function (Closure $handler) use ($log) {
    pcntl_signal(SIGUSR1, $handler);
    posix_kill(getmypid(), SIGUSR1);
    pcntl_signal_dispatch();
    Clock::until(fn () => count($log) === 2, 'onLost');
};

foreach ([$lock, new MultiLock($lock)] as $owner) {
    $guarded = fn (Closure $work) => Expect::throws(LostException::class, fn () => $owner->synchronized($work));

    $guarded(fn () => $inHandler($lose));
    Expect::same(['went on', 'lost'], $log->exchangeArray([]), $owner::class);

    $inHandler(fn () => $guarded($lose));
    Expect::same(['lost', 'went on'], $log->exchangeArray([]), $owner::class);
}
echo "done\n";
?>
--EXPECT--
done
