--TEST--
After a cleaner took files or the directory, the hold is lost and old and new workers meet again
--FILE--
<?php

use DistLock\LostException;
use DistLock\Harness\{Backend, Clock, Expect, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$cleaners = [
    fn ($path) => array_map(unlink(...), glob("$path/*")),
    fn ($path) => TempDir::remove($path),
    fn ($path) => rename($path, "$path.old"),
];
foreach (['file', 'memory'] as $name) {
    foreach ($cleaners as $clean) {
        $backend = Backend::start($name);
        $path = $backend->stores[0]->path;
        [$old, $idle] = [$backend->lock('key'), $backend->remoteLock('key')];
        Expect::true($idle->lock() && $idle->unlock());

        Expect::true($old->lock());
        $fence = $old->fence();
        $clean($path);
        $new = $backend->remoteLock('key');
        Expect::true($new->tryLock());
        Expect::between($fence + 1, INF, $new->fence());
        Expect::false($old->isHeld());
        Expect::false($old->unlock());
        Expect::false($old->tryLock());
        Expect::false($idle->tryLock());
        Expect::true($new->unlock());

        TempDir::remove("$path.old");
        // A hold of a few microseconds is not lost, since no replacement grants anything that soon.
        $work = fn () => [$clean($path), Clock::pass(0.002)];
        Expect::throws(LostException::class, fn () => $old->synchronized($work));
        Expect::true($old->tryLock());
        Expect::false($new->tryLock());
        Expect::true($old->unlock());
    }
}
echo "done\n";
?>
--EXPECT--
done
