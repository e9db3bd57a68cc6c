--TEST--
Another user's link is refused as the directory, and another user's read-only lock file works
--ENV--
NEEDS=root
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Expect, Peer, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$target = TempDir::create();
symlink($target, $link = TempDir::create() . '/link');
@lchown($link, 60001) or throw new RuntimeException('this test needs CAP_CHOWN and a user id 60001');
foreach ([false, true] as $memory) {
    $lock = new CacheLock('key', $link, $memory);
    Expect::throws(BackendException::class, $lock->tryLock(...), 'another user');
}
Expect::same([], glob("$target/*"));

lchown($link, 0);
$lock = new CacheLock('key', $link);
Expect::true($lock->lock());
chmod(glob("$target/*")[0], 0644);

$peer = new Peer();
Expect::false($peer->run(function ($context) use ($target) {
    posix_setuid(60001) or throw new RuntimeException('this test needs CAP_SETUID');
    return ($context->lock = new CacheLock('key', $target))->tryLock();
}));
$peer->begin(fn ($context) => $context->lock->lock());
Expect::true($lock->unlock());
Expect::true($peer->result());
Expect::false($lock->tryLock());

$refusal = $peer->run(function () use ($target) {
    try {
        $lock = new CacheLock('new key', $target);
        return $lock->tryLock();
    } catch (DistLock\BackendException $error) {
        return $error->getMessage();
    }
});
Expect::matches("~$target.*Permission denied~", $refusal);
echo "done\n";
?>
--EXPECT--
done
