--TEST--
The threads of one process exclude each other, and other processes
--ENV--
NEEDS=threads
--FILE--
<?php

use DistLock\Harness\{Backend, Barrier, EmbedHost, Expect, Peer, SharedCounter};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$host = new EmbedHost();
$everyThread = range(1, EmbedHost::THREADS);

[$allHere, $allTried] = [new Barrier(EmbedHost::THREADS), new Barrier(EmbedHost::THREADS)];
$answers = $host->serve($everyThread, function ($number) use ($backend, $allHere, $allTried) {
    [$own, $next] = [$backend->lock("key $number"), $backend->lock('key ' . ($number % EmbedHost::THREADS + 1))];
    $own->lock();
    $allHere->await();
    echo json_encode([$next->tryLock(), $next->unlock(), $own->isHeld()]);
    $allTried->await();
});
Expect::same(array_fill(0, EmbedHost::THREADS, '[false,false,true]'), $answers);

// Each request leaves the release to its end: a return, an exit or a fatal error.
$counter = new SharedCounter();
$process = new Peer();
$process->begin(function () use ($backend, $counter) {
    foreach (range(1, 30) as $round) {
        $backend->lock('key')->synchronized($counter->increment(...));
    }
});
$outputs = $host->serve(range(1, 120), function ($number) use ($backend, $counter) {
    $GLOBALS['lock'] = $backend->lock('key', ttl: 3600);
    $GLOBALS['lock']->lock();
    $counter->increment();
    $number % 3 === 0 && exit;
    $number % 3 === 1 && eval('function strlen() {}');
});
$process->result();
Expect::same([], preg_grep('/^$|^\s*Fatal error: Cannot redeclare/', $outputs, PREG_GREP_INVERT));
Expect::same(150, $counter->value());
Expect::same(0, $host->finish());
echo "done\n";
?>
--EXPECT--
done
