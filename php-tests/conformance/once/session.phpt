--TEST--
A run whose session has ended stores nothing
--ENV--
NEEDS=once server !lease
--FILE--
<?php

use DistLock\LockException;
use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$recover = fn () => $backend->lock('key')->once(fn () => 'work', 600, recover: fn () => 'later');
$work = function () use ($backend, $recover): string {
    $backend->stores[0]->killSessions();
    Expect::same('later', $recover());
    return 'late';
};
$loss = Expect::throws(LockException::class, fn () => $backend->lock('key')->once($work, 600));
Expect::same('late', $loss->getResult());
Expect::same('later', $recover());
echo "done\n";
?>
--EXPECT--
done
