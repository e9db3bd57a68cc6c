--TEST--
A token that a snapshot has brought back cannot be resumed a second time
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redis')->withOptions('grace=' . Clock::scaled(2));
$redis = $backend->stores[0];
[$giver, $first, $second] = [$backend->lock('key'), $backend->remoteLock('key'), $backend->remoteLock('key')];
$giver->lock();
$token = $giver->detach(600);
$redis->call('SAVE');
Expect::true($first->resume($token));

$first->process->freeze();
$redis->restart();
$second->begin('resume', $token);
$second->peer->staysBusy(0.2);
$first->process->thaw();
Expect::false($second->result());
Expect::true($first->unlock());
echo "done\n";
?>
--EXPECT--
done
