--TEST--
A signal that the program handles, ignores or blocks, or that process 1 gets, cuts nothing
--ENV--
NEEDS=pcntl
--FILE--
<?php

use DistLock\Harness\{Backend, Expect, Peer, Php, Process, Signalled};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redis');
foreach (['before', 'after'] as $when) {
    foreach (['handle' => 1, 'ignore' => 0, 'block' => 0] as $way => $calls) {
        $peer = new Peer();
        $seen = $peer->run(function ($context) use ($backend, $when, $way) {
            $calls = 0;
            $handler = function () use (&$calls) {
                $calls++;
            };
            $prepare = fn () => $way === 'block'
                ? pcntl_sigprocmask(SIG_BLOCK, [SIGTERM])
                : pcntl_signal(SIGTERM, $way === 'handle' ? $handler : SIG_IGN);
            pcntl_async_signals(true);
            $when === 'before' && $prepare() && $way === 'block' && posix_kill(getmypid(), SIGTERM);
            $context->lock = $backend->lock("$way $when", ttl: Signalled::TTL);
            $context->lock->lock();
            $when === 'after' && $prepare();
            // A later hold leaves the program's choice alone too.
            $backend->lock('another')->synchronized(fn () => null);
            posix_kill(getmypid(), SIGTERM);
            $expected = ['handle' => $handler, 'ignore' => SIG_IGN, 'block' => SIG_DFL][$way];
            return [$calls, pcntl_signal_get_handler(SIGTERM) === $expected, pcntl_signal_get_handler(SIGINT)];
        });
        Expect::same([$calls, true, SIG_DFL], $seen, "$way $when");
        Expect::true($peer->run(fn ($context) => $context->lock->isHeld()));
        Expect::between(3000, INF, Signalled::leaseOf($backend, "$way $when"), "$way $when");
        Expect::same(0, $peer->finish());
    }
}

// A handler that restores the default and sends the signal again has chosen how the process ends.
[$status, $output] = Php::run(function () use ($backend) {
    $lock = $backend->lock('restored', ttl: Signalled::TTL);
    $lock->lock();
    pcntl_signal(SIGTERM, fn () => pcntl_signal(SIGTERM, SIG_DFL) && posix_kill(getmypid(), SIGTERM));
    posix_kill(getmypid(), SIGTERM);
    pcntl_signal_dispatch();
    echo 'ran on';
});
Expect::same([128 + SIGTERM, ''], [$status, $output]);
Expect::between(3000, INF, Signalled::leaseOf($backend, 'restored'));

$key = Signalled::peer(SIGTERM, function ($context, string $key) use ($backend) {
    pcntl_signal(SIGINT, fn () => null);
    pcntl_signal(SIGTERM, fn () => null);
    pcntl_signal(SIGTERM, SIG_DFL);
    $context->lock = $backend->lock($key, ttl: Signalled::TTL);
    $context->lock->lock();
});
Expect::between(0.1, 2, Signalled::leaseOf($backend, $key), 'the default was restored before the lock was taken');

$survivor = '$lock = DistLock\Lock::for("survivor", $argv[1], ttl: 3600); $lock->lock(); '
    . 'posix_kill(getmypid(), SIGHUP); usleep(200000); echo (int) ($lock->holder()->remaining > 3000);';
$launchers = [['env', '--ignore-signal=HUP']];
// Most containers allow no pid namespace. As process 1, qemu waits for ever to die of the signal.
$unshare = ['unshare', '--map-root-user', '--pid', '--kill-child'];
!Php::isEmulated() && Process::run([...$unshare, PHP_BINARY, '-n', '-v'])[0] === 0 && $launchers[] = $unshare;
foreach ($launchers as $launcher) {
    Expect::same([0, '1'], Process::run([...$launcher, ...Php::command(), '-r', $survivor, $backend->url()]));
}
echo "done\n";
?>
--EXPECT--
done
