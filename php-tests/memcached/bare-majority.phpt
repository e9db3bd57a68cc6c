--TEST--
unlock() reports no loss when a node of a bare majority has just forgotten
--FILE--
<?php

use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('memcached-quorum');
[, $forgetful, $taken] = $backend->stores;
$taken->set('lock:key', 'a rival that lost its round');
($lock = $backend->lock('key'))->lock();
$taken->call('delete lock:key');
$forgetful->flush();

Expect::true($lock->unlock());
Expect::true($backend->canLock('key'));
echo "done\n";
?>
--EXPECT--
done
