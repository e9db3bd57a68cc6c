--TEST--
A login that is cut off is not taken for one through twemproxy, which has no grace
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../support/bootstrap.php';

foreach (['redis', 'memcached'] as $name) {
    $direct = Backend::start($name);
    $backend = $direct->proxied()->withOptions('grace=60&timeout=' . Clock::scaled(10));
    [$proxy] = $backend->proxies;
    $holder = $backend->remoteLock('key');
    $proxy->holdReplies();
    $holder->begin('tryLock');
    Clock::until(fn () => $proxy->counts()['requests'] > 0, 'the login');
    $proxy->cut();
    $proxy->heal();
    Expect::true($holder->result(), $name);

    $direct->stores[0]->flush();
    Expect::true($holder->isHeld() && $holder->unlock(), "$name: it is reclaimed");
}
echo "done\n";
?>
--EXPECT--
done
