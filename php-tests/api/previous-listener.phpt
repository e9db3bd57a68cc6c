--TEST--
listen() returns the previous listener
--FILE--
<?php

use DistLock\Harness\Expect;

use function DistLock\listen;

require __DIR__ . '/../support/bootstrap.php';

$first = fn () => null;
Expect::same([null, $first, 'is_object', null], [listen($first), listen('is_object'), listen(null), listen(null)]);
echo "done\n";
?>
--EXPECT--
done
