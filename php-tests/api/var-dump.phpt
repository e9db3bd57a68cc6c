--TEST--
var_dump() shows the key, the server and the state, with no I/O
--FILE--
<?php

use DistLock\Testing\{Backend, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redis')->proxied();
$lock = $backend->lock('order:42');
$free = print_r($lock, true);
Expect::contains('order:42', $free);
Expect::contains($backend->proxies[0]->address(), $free);

$lock->lock();
$requests = $backend->proxies[0]->counts()['requests'];
Expect::different($free, print_r($lock, true));
Expect::between(1, 30, $lock->remaining());
Expect::same($requests, $backend->proxies[0]->counts()['requests']);
echo "done\n";
?>
--EXPECT--
done
