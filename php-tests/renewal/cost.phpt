--TEST--
Short holds send no renewal, and a program with only local locks has no thread
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, Usage};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redis')->proxied();
$requests = fn () => $backend->proxies[0]->counts()['requests'];
Backend::start('file')->lock('key')->synchronized('is_object');
Expect::same(1, Usage::threads());
$backend->lock('key', ttl: 5, renew: false)->synchronized('is_object');

$ttl = Clock::scaled(3);
$before = $requests();
for ($cycle = 0; $cycle < 100; $cycle++) {
    $backend->lock('key', ttl: $ttl, renew: true)->synchronized('is_object');
}
Clock::pass($ttl / 2);
Expect::same(200, $requests() - $before);
echo "done\n";
?>
--EXPECT--
done
