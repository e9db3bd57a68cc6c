--TEST--
A server that speaks nonsense is an error, never a grant or a crash
--ENV--
NEEDS=proxy
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$timeout = Clock::scaled(0.3);
$backend = Backend::start()->proxied()->withOptions("timeout=$timeout&connect_timeout=$timeout");
$replies = [
    "HTTP/1.1 400 Bad Request\r\n\r\n",
    str_repeat("\xff\0", 300) . "\r\n",
    "\$99999999999999\r\n",
    "VA 99999999999999\r\n",
    str_repeat("*1\r\n", 10000),
    "\r\n",
];

foreach ($replies as $index => $reply) {
    $lock = $backend->lock("key $index");
    $backend->eachProxy(fn ($proxy) => $proxy->replaceReplies($reply));
    Expect::throws(BackendException::class, $lock->tryLock(...), '127.0.0.1:', "reply $index");
    Expect::throws(BackendException::class, $lock->isLocked(...), '127.0.0.1:', "reply $index");
    $backend->eachProxy(fn ($proxy) => $proxy->heal());
}
$lock = $backend->lock('key');
Clock::until(function () use ($lock) {
    try {
        return $lock->tryLock();
    } catch (BackendException) {
        // The timeout is short enough for a busy machine to exceed.
        return false;
    }
}, 'recovery');
echo "done\n";
?>
--EXPECT--
done
