--TEST--
Two users with umask 077 share a new directory, whichever runs first
--ENV--
NEEDS=root
--FILE--
<?php

use DistLock\Harness\{Expect, Peer, TempDir};

require __DIR__ . '/../support/bootstrap.php';

function lockAs(int $user, string $path, bool $memory): Peer
{
    $peer = new Peer();
    $peer->run(function ($context) use ($user, $path, $memory) {
        if (!posix_setgid($user) || !posix_setuid($user)) {
            throw new RuntimeException("this test needs CAP_SETUID, CAP_SETGID and a user id $user");
        }
        umask(077);
        $context->lock = new CacheLock('key', $path, $memory, retryInterval: 600);
    });
    return $peer;
}

foreach ([false, true] as $memory) {
    foreach ([[0, 60001], [60001, 0], [60001, 60002]] as [$firstUser, $secondUser]) {
        chmod($parent = TempDir::create(), 01777);
        $first = lockAs($firstUser, "$parent/new/locks", $memory);
        $second = lockAs($secondUser, "$parent/new/locks", $memory);

        $fence = $first->run(fn ($context) => $context->lock->lock() ? $context->lock->fence() : null);
        Expect::false($second->run(fn ($context) => $context->lock->tryLock()));
        $second->begin(fn ($context) => $context->lock->lock());
        $second->awaitWait();
        Expect::true($first->run(fn ($context) => $context->lock->unlock()));
        Expect::true($second->result());
        Expect::between($fence + 1, INF, $second->run(fn ($context) => $context->lock->fence()));

        $first->begin(fn ($context) => $context->lock->lock());
        $first->awaitWait();
        $second->process->kill();
        Expect::true($first->result());
        Expect::same(01777, fileperms("$parent/new/locks") & 07777);
        $first->process->kill();
    }
}
echo "done\n";
?>
--EXPECT--
done
