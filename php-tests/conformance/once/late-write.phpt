--TEST--
A result that is held up on its way, until its lock has passed on, replaces nothing
--ENV--
NEEDS=once proxy lease
--FILE--
<?php

use DistLock\LockException;
use DistLock\Harness\{Backend, Expect, Peer, PeerContext, Proxy};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$slow = $backend->proxied()->withOptions('timeout=30');
$never = fn () => throw new AssertionError('it ran again');

$first = new Peer();
$first->begin(function (PeerContext $context) use ($slow): string {
    return $slow->lock('key')->once(function () use ($context): string {
        $context->tell();
        $context->hear();
        $context->tell();
        return 'late';
    }, 600);
});
$first->hear();
$slow->eachProxy(fn (Proxy $proxy) => $proxy->holdRequests());
$first->tell();
$first->hear();

$lock = $backend->lock('key');
Expect::true($lock->forceUnlock());
Expect::same('later', $lock->once($never, 600, recover: fn () => 'later'));
$slow->eachProxy(fn (Proxy $proxy) => $proxy->heal());
Expect::throws(LockException::class, $first->result(...));
Expect::same('later', $lock->once($never, 600, recover: $never));
echo "done\n";
?>
--EXPECT--
done
