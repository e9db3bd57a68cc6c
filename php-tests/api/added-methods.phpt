--TEST--
A subclass may have its own assertHeld() and features(), and listen() returns the previous listener
--FILE--
<?php

use DistLock\Harness\Expect;

use function DistLock\listen;

require __DIR__ . '/../support/bootstrap.php';

class OlderLock extends CacheLock
{
    #[ReturnTypeWillChange]
    public function assertHeld(): bool
    {
        return false;
    }

    #[ReturnTypeWillChange]
    public function features()
    {
        return 'mine';
    }
}

$lock = new OlderLock('k');
Expect::same([false, 'mine'], [$lock->assertHeld(), $lock->features()]);
Expect::throws(ValueError::class, fn () => new CacheLock('k', maxWaiters: -1), '($maxWaiters) must be 0 or more');

$first = fn () => null;
Expect::same([null, $first, 'is_object', null], [listen($first), listen('is_object'), listen(null), listen(null)]);
echo "done\n";
?>
--EXPECT--
done
