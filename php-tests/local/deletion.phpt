--TEST--
A holder whose files are deleted is told, and keeps others from its key, but from no other, until it lets go
--FILE--
<?php

use DistLock\LostException;
use DistLock\Harness\{Backend, Clock, Expect, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$cleaners = [
    'files' => fn ($path) => array_map(unlink(...), glob("$path/*")),
    'directory' => fn ($path) => TempDir::remove($path),
    'parent' => fn ($path) => TempDir::remove(dirname($path)),
    'renamed' => fn ($path) => rename($path, "$path.old"),
    'made anew' => fn ($path) => TempDir::remove($path) ?? mkdir($path) && chmod($path, 0755),
    'closed files' => fn ($path) => chmod($path, 0700) && array_map(unlink(...), glob("$path/*")),
];
foreach (['file', 'memory'] as $name) {
    foreach ($cleaners as $cleaner => $clean) {
        $case = "$name, $cleaner";
        $backend = Backend::start($name);
        $path = $backend->stores[0]->path;
        [$writer, $reader] = [$backend->lock('key'), $backend->lock('read')];
        [$permit, $idle] = [$backend->lock('permits', permits: 2), $backend->remoteLock('key')];
        Expect::true($idle->lock() && $idle->unlock(), $case);
        Expect::true($writer->lock() && $reader->lockShared() && $permit->lock(), $case);
        $fence = $writer->fence();

        $clean($path);
        $new = $backend->remoteLock('key');
        Expect::true($new->isLocked(), $case);
        Expect::false($new->tryLock() || $idle->tryLock() || $backend->canLock('key'), $case);
        Expect::same([false, false, true], $new->peer->run(fn () => [
            $backend->canLock('read'),
            $backend->canLock('permits', permits: 2),
            $backend->canLock('another'),
        ]), $case);

        $new->beginWait('lock');
        foreach ([$writer, $reader, $permit] as $lock) {
            Expect::throws(LostException::class, $lock->assertHeld(...), what: $case);
        }
        Expect::false($idle->tryLock(), "$case: it may still be at work");
        Expect::false($writer->unlock() || $reader->unlock() || $permit->unlock(), $case);
        Expect::true($new->result(), $case);
        Expect::between($fence + 1, INF, $new->fence(), $case);
        Expect::false($writer->tryLock() || $idle->tryLock(), $case);
        Expect::true($backend->canLock('read') && $backend->canLock('permits', permits: 2), $case);
    }

    $backend = Backend::start($name);
    $path = $backend->stores[0]->path;
    [$lock, $holder] = [$backend->lock('key'), $backend->remoteLock('key')];
    // A hold of a few microseconds is not lost, since no replacement grants anything that soon.
    $work = fn () => [TempDir::remove($path), Clock::pass(0.002)];
    Expect::throws(LostException::class, fn () => $lock->synchronized($work), what: $name);

    Expect::true($holder->lock(), $name);
    $holder->process->freeze();
    TempDir::remove($path);
    Expect::false($lock->lock(0.3), "$name: a paused holder");
    $holder->process->kill();
    Expect::true($lock->lock(Clock::patience()), "$name: a killed holder");
}
echo "done\n";
?>
--EXPECT--
done
