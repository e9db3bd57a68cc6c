--TEST--
With process_control_timeout, a request that an FPM reload meets finishes and releases its lock
--ENV--
NEEDS=fpm
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, FpmPool, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redis');
preg_match('/^process_control_timeout.*$/m', file_get_contents(__DIR__ . '/../../docs/install.md'), $advice);
foreach ([[true, $advice], [false, []]] as [$isReleased, $settings]) {
    $pool = new FpmPool(config: ['[global]', ...$settings]);
    $finish = TempDir::create() . '/finish';
    $request = $pool->begin(function () use ($backend, $finish) {
        $lock = $backend->lock('key', ttl: 3600);
        $lock->lock();
        echo 'held';
        flush();
        Clock::until(fn () => file_exists($finish), 'the end of the work');
    });
    $request->await('held');
    $pool->beginReload();
    if ($isReleased) {
        touch($finish);
        Expect::same('held', $request->output());
        $request->abort();
    }
    Clock::until(fn () => substr_count($pool->log(), 'ready to handle connections') === 2, 'the reload to end');
    Expect::same($isReleased, $backend->canLock('key'));
}
echo "done\n";
?>
--EXPECT--
done
