--TEST--
isHeld(), isLocked() and holder() tell who holds, and disturb nobody
--FILE--
<?php

use DistLock\{Holder, TimeoutException};
use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start();
$lock = $backend->lock('key');
$remote = $backend->remoteLock('key', ttl: 600);
Expect::same([false, false, null], [$lock->isHeld(), $lock->isLocked(), $lock->holder()]);

$remote->lock();
Expect::same([true, true], [$remote->isHeld(), $remote->isLocked()]);
Expect::same([false, true], [$lock->isHeld(), $lock->isLocked()]);
$holder = $lock->holder();
Expect::same(Holder::class, $holder::class);
Expect::throws(Error::class, fn () => $holder->pid = 1);
$facts = ['token' => $remote->token(), 'host' => gethostname(), 'pid' => $remote->process->pid];
if ($backend->has('server !lease')) {
    // A database knows its client only by the address that it came from.
    Expect::true(in_array($holder->host, [null, $facts['host'], 'localhost', '127.0.0.1'], true), 'host');
    unset($facts['host']);
}
foreach ($facts as $name => $fact) {
    // A backend with no lease stores no token, so it may not know.
    Expect::same($fact, $holder->$name ?? ($backend->has('lease') ? null : $fact), $name);
}
if ($backend->has('lease')) {
    Expect::between(500, $backend->storedLease(600), $holder->remaining);
    Expect::throws(TimeoutException::class, fn () => $lock->synchronized('time', wait: 0.01), (string) $facts['pid']);
}
Expect::true($remote->unlock());
Expect::same([false, null], [$lock->isLocked(), $lock->holder()]);

$remote->peer->begin(function ($context) {
    while (!$context->wasTold()) {
        $context->lock->isLocked();
        $context->lock->holder();
    }
    $context->hear();
});
for ($round = 0; $round < 200; $round++) {
    Expect::true($lock->tryLock(), 'while another process inspects');
    Expect::true($lock->unlock());
}
$remote->peer->tell('stop');
$remote->result();
echo "done\n";
?>
--EXPECT--
done
