--TEST--
A login that is cut once is no sign of a proxy, so its connection still waits out a grace
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../support/bootstrap.php';

$direct = Backend::start('redis')->withOptions('grace=' . Clock::scaled(2));
$proxied = $direct->proxied();
[$proxy] = $proxied->proxies;
($holder = $direct->remoteLock('key'))->lock();
$caller = $proxied->remoteLock('key');

$proxy->holdReplies();
$caller->begin('tryLock');
Clock::until(fn () => $proxy->counts()['requests'] > 0, 'the login');
$proxy->cut();
$proxy->heal();
Expect::false($caller->result());

$direct->stores[0]->flush();
Expect::false($caller->tryLock());
Expect::true($holder->unlock());
echo "done\n";
?>
--EXPECT--
done
