--TEST--
After a build, the waiters of remember() fetch together
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, Peer, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start();
$directory = TempDir::create();
$waiters = [new Peer(), new Peer(), new Peer()];
$remember = function () use ($backend, $directory): string {
    return $backend->lock('key')->remember(function () use ($directory): ?string {
        if (!file_exists("$directory/built")) {
            return null;
        }
        touch("$directory/fetching-" . getmypid());
        Clock::until(fn () => count(glob("$directory/fetching-*")) === 3, 'all to be fetching');
        return 'value';
    }, fn () => 'built again');
};
$backend->lock('key')->remember(fn () => null, function () use ($directory, $waiters, $remember): bool {
    foreach ($waiters as $waiter) {
        $waiter->begin($remember);
        $waiter->awaitWait();
    }
    return touch("$directory/built");
});
Expect::same(['value', 'value', 'value'], array_map(fn (Peer $waiter) => $waiter->result(), $waiters));
echo "done\n";
?>
--EXPECT--
done
