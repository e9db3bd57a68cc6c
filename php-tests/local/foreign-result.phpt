--TEST--
No other user can read or plant the result of a CacheLock, or is led to run its work again
--ENV--
NEEDS=root
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Expect, Peer, TempDir};

require __DIR__ . '/../support/bootstrap.php';

foreach ([[0, 60001], [60001, 0], [60001, 60002]] as $users) {
    chmod($path = TempDir::create(), 01777);
    [$first, $second] = array_map(function (int $user) use ($path): Peer {
        $peer = new Peer();
        Expect::true($peer->run(function ($context) use ($user, $path): bool {
            umask(0);
            $context->lock = new CacheLock('key', $path);
            return posix_setgid($user) && posix_setuid($user);
        }));
        return $peer;
    }, $users);
    $once = fn (Peer $peer, string $value) => $peer->run(
        function ($context) use ($value): string {
            return $context->lock->once(fn () => $value, 600);
        },
    );

    Expect::same('secret', $once($first, 'secret'));
    [$file] = glob("$path/*.result");
    Expect::same([$users[0], 0600], [fileowner($file), fileperms($file) & 0777]);
    Expect::throws(BackendException::class, fn () => $once($second, 'again'), 'another user');
    Expect::same('secret', $once($first, 'again'));
    chmod($file, 0666);
    Expect::throws(BackendException::class, fn () => $once($second, 'again'), 'another user', 'planted');
}
echo "done\n";
?>
--EXPECT--
done
