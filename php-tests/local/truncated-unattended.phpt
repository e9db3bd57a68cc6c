--TEST--
PHP lives on, and is told, when the background thread is the first to touch a table that was cut short
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('memory');
$told = new ArrayObject();
$holder = $backend->lock('key', onLost: fn () => $told->append(true));
$holder->lock();
Expect::true(ftruncate(fopen($backend->stores[0]->path . '/distlock-1.table', 'r+'), 0));
Clock::until(fn () => count($told) > 0, 'the loss');
Expect::false($holder->unlock());
echo "done\n";
?>
--EXPECT--
done
