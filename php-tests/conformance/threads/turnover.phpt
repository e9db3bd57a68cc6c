--TEST--
Threads that come and go leave no thread or descriptor behind
--ENV--
NEEDS=threads
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, EmbedHost, Expect, Usage};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$host = new EmbedHost(requestsPerThread: 1);
$pid = $host->process->pid;
$serve = function (int $requests) use ($host, $backend): void {
    $outputs = $host->serve(range(1, $requests), function () use ($backend) {
        $backend->lock('key')->synchronized(fn () => usleep(1000));
    });
    Expect::same('', implode($outputs));
};
$threads = function () use ($pid): int {
    // The host has its main thread, and for each PHP thread one that replaces it.
    return Usage::threads($pid) - (1 + 2 * EmbedHost::THREADS);
};

$serve(5 * EmbedHost::THREADS);
$descriptors = count(Usage::descriptors($pid));
$serve(30 * EmbedHost::THREADS);

// A thread that is alive or waiting has a few of its own. A leak would be one for each request.
$spare = 10 * EmbedHost::THREADS + count($backend->urls);
Expect::between(1, $descriptors + $spare, count(Usage::descriptors($pid)), 'descriptors');
Expect::between(0, 3, count(preg_grep('/^distlock/', Usage::threadNames($pid))), 'threads of ours');
Clock::until(fn () => $threads() <= 3, 'the ended threads to go');
Expect::same(0, $host->finish());
echo "done\n";
?>
--EXPECT--
done
