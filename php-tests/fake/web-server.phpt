--TEST--
fake:// is refused under FPM, where it would exclude nobody
--ENV--
NEEDS=fpm
--FILE--
<?php

use DistLock\Harness\{Expect, FpmPool};

require __DIR__ . '/../support/bootstrap.php';

$autoload = __DIR__ . '/../../php/autoload.php';
Expect::contains('fake:// is for tests', (new FpmPool())->run(static function () use ($autoload) {
    require $autoload;
    new DistLock\Locks('fake://');
}));
echo "done\n";
?>
--EXPECT--
done
