--TEST--
With process_control_timeout, a request that an FPM reload meets finishes and releases its lock
--ENV--
NEEDS=fpm
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, FpmPool, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redis');
$pool = new FpmPool(config: ['[global]', 'process_control_timeout = 30s']);
$finish = TempDir::create() . '/finish';
$request = $pool->begin(function () use ($backend, $finish) {
    $lock = $backend->lock('key', ttl: 3600);
    $lock->lock();
    echo 'held';
    flush();
    Clock::until(fn () => file_exists($finish), 'the end of the work');
    echo $lock->holder()->remaining > 3000 ? ' in full' : ' cut';
});
$request->await('held');
$pool->beginReload();
touch($finish);
Expect::same('held in full', $request->output());
$request->abort();
Clock::until(fn () => substr_count($pool->log(), 'ready to handle connections') === 2, 'the reload to end');
Expect::true($backend->canLock('key'));
echo "done\n";
?>
--EXPECT--
done
