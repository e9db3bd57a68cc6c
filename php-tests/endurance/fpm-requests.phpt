--TEST--
An FPM worker is flat over 1,000 requests that leave their locks to the end of the request
--ENV--
NEEDS=postgres fpm
--FILE--
<?php

use DistLock\Harness\{Backend, Expect, FpmPool, Usage};

require __DIR__ . '/../support/bootstrap.php';

$backends = array_map(Backend::start(...), ['file', 'memory', 'redis', 'memcached', 'postgres']);
$pool = new FpmPool();
$worker = $pool->run(fn () => print getmypid());
$usageAfter = function ($requests) use ($backends, $pool, $worker) {
    while ($requests-- > 0) {
        $output = $pool->run(function () use ($backends, $requests) {
            foreach ($backends as $backend) {
                $lock = $GLOBALS['locks'][] = $backend->lock('key');
                echo (int) $lock->tryLock();
            }
            $requests % 2 === 0 ? exit : throw new DomainException();
        });
        Expect::same('11111', substr($output, 0, 5));
    }
    $last = $pool->run(fn () => print getmypid());
    Expect::same($worker, $last);
    return [Usage::threads($worker), count(Usage::descriptors($worker)), Usage::memory($worker)];
};

[$threads, $descriptors, $memory] = $usageAfter(100);
$after = $usageAfter(1000);
Expect::between(1, $threads, $after[0], 'threads');
// The last request's connection may still be open, and each renewal thread may have connected.
Expect::between(1, $descriptors + 4, $after[1], 'descriptors');
Expect::between(0, $memory + 512 * 1024, $after[2], 'memory');
echo "done\n";
?>
--EXPECT--
done
