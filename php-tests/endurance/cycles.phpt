--TEST--
Memory, threads and descriptors are flat over tens of thousands of cycles
--ENV--
NEEDS=large
--FILE--
<?php

use DistLock\Harness\{Backend, Expect, Php, Usage};

require __DIR__ . '/../support/bootstrap.php';

foreach (['file' => 100000, 'memory' => 100000, 'redis' => 25000] as $name => $count) {
    $backend = Backend::start($name);
    [$class, $arguments] = [$backend->lockClass(), $backend->arguments()];
    $usageAfter = function ($cycles) use ($class, $arguments) {
        while ($cycles-- > 0) {
            $lock = new $class('key ' . $cycles % 100, ...$arguments, onTimeout: fn () => null);
            Expect::true($lock->lock() && $lock->unlock());
        }
        return [Usage::threads(), count(Usage::descriptors()), Usage::memory()];
    };

    [$threads, $descriptors, $memory] = $usageAfter(2000);
    $after = $usageAfter(Php::isUnderValgrind() ? 1000 : $count);
    Expect::between(1, $threads, $after[0], "$name threads");
    // The renewal thread may connect meanwhile.
    Expect::between(1, $descriptors + 1, $after[1], "$name descriptors");
    Expect::between(0, $memory + 512 * 1024, $after[2], "$name memory");
}
echo "done\n";
?>
--EXPECT--
done
