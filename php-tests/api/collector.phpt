--TEST--
The cycle collector sees onTimeout, the members of a MultiLock, and properties
--FILE--
<?php

use DistLock\Harness\{Expect, TempDir};

require __DIR__ . '/../support/bootstrap.php';

ini_set('distlock.path', TempDir::create());

class OwnedLock extends CacheLock
{
    public object $owner;
}

$cycles = [
    'closure' => fn ($owner) => new CacheLock('k', onTimeout: fn () => $owner),
    'method' => fn ($owner) => new CacheLock('k', onTimeout: [$owner, 'count']),
    'member' => fn ($owner) => new DistLock\MultiLock(new CacheLock('k', onTimeout: fn () => $owner)),
    'property' => function ($owner) {
        $lock = new OwnedLock('k');
        $lock->owner = $owner;
        return $lock;
    },
];
$probe = new CacheLock('k');
foreach ($cycles as $name => $make) {
    $owner = new ArrayObject();
    $owner['lock'] = $make($owner);
    $owner['lock']->lock();
    gc_collect_cycles();
    Expect::true($owner['lock']->isHeld(), $name);

    $weak = WeakReference::create($owner);
    unset($owner);
    Expect::true($probe->isLocked(), $name);
    gc_collect_cycles();
    Expect::same(null, $weak->get(), $name);
    Expect::false($probe->isLocked(), $name);
}
echo "done\n";
?>
--EXPECT--
done
