--TEST--
A Scope releases what its Fiber has locked since, and nothing else
--FILE--
<?php

use DistLock\{LostException, MultiLock, Scope};
use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$isFree = fn (string $key) => !$backend->remoteLock($key)->isLocked();
[$earlier, $leaked, $inner] = [$backend->lock('earlier'), $backend->lock('leaked'), $backend->lock('inner')];
$earlier->lock();

$scope = new Scope();
$earlier->lock();
$leaked->lock();
$leaked->lock();
$foreign = $backend->lock('foreign');
(new Fiber($foreign->lock(...)))->start();
$nested = new Scope();
$inner->lock();
Expect::same([1, true, false], [$nested->close(), $isFree('inner'), $isFree('leaked')]);
Expect::same([1, 0], [$scope->close(), $scope->close()]);
Expect::same([true, false, false], array_map($isFree, ['leaked', 'earlier', 'foreign']));
Expect::same([2, 0, false], [$earlier->holdCount(), $leaked->holdCount(), $leaked->unlock()]);
Expect::true($leaked->tryLock() && $leaked->unlock(), 'the object serves the next request');

$scope = new Scope();
$work = fn () => $scope->close();
Expect::throws(LostException::class, fn () => $leaked->synchronized($work), 'Scope was closed');

// The level that a closed request left must not be taken for the next request's.
$both = new MultiLock($backend->lock('a'), $backend->lock('b'));
$scope = new Scope();
$both->lock();
unset($scope);
Expect::same([true, true, false], [$isFree('a'), $isFree('b'), $both->isHeld()]);
Expect::true($both->lock() && $both->isHeld() && $both->unlock());
Expect::false($both->unlock());

if (in_array('lease', $leaked->features(), true)) {
    $scope = new Scope();
    $leaked->lock();
    $token = $leaked->detach();
    Expect::true($inner->lock() && ($attached = $backend->lock('leaked'))->resume($token, keepToken: true));
    Expect::same([1, false, true], [$scope->close(), $isFree('leaked'), $attached->unlock()]);
}
$earlier->unlock() && $earlier->unlock() && $foreign->unlock();
echo "done\n";
?>
--EXPECT--
done
