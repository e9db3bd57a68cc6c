--TEST--
The sequence that breaks the widely copied table lock
--ENV--
NEEDS=mysql
--FILE--
<?php

use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('mysql-table');
[$a, $b, $c] = [$backend->lock('key'), $backend->remoteLock('key'), $backend->remoteLock('key')];
Expect::true($a->tryLock());
Expect::false($b->tryLock(), 'the recipe admits B');
Expect::false($c->tryLock());
Expect::false($b->unlock(), 'the recipe lets anyone release');
Expect::true($a->isHeld());
Expect::true($a->unlock());
Expect::true($c->tryLock(), 'the recipe is jammed by now');
Expect::true($c->unlock());
echo "done\n";
?>
--EXPECT--
done
