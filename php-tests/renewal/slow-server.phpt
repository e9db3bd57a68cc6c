--TEST--
A frozen server does not cost a hold on another server
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../support/bootstrap.php';

$ttl = Clock::scaled(1.5);
$slow = Backend::start('redis')->withOptions('timeout=600&connect_timeout=600');
$doomed = $slow->lock('key', ttl: $ttl, renew: true);
$healthy = Backend::start('redis')->lock('key', ttl: $ttl, renew: true);

$doomed->lock();
$healthy->lock();
$slow->stores[0]->freeze();
Clock::pass(2 * $ttl);
Expect::lost($doomed);
Expect::true($healthy->unlock());
echo "done\n";
?>
--EXPECT--
done
