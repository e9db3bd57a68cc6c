<?php

declare(strict_types=1);

// While one request rebuilds an expired page, the others serve the old one and do not wait.
// They wait only when there is no page at all.

use DistLock\Lock;

use function Examples\{inProcesses, lockUrl};

require __DIR__ . '/support.php';

$url = lockUrl();

$serve = function (callable $render) use ($url): void {
    $page = Lock::for('example:page:home', $url)->once($render, keep: 1, stale: 600);
    echo "Serving $page\n";
};

$render = function (int $version): string {
    echo "Rendering version $version\n";
    return "version $version";
};

// There is no page yet.
inProcesses(4, fn () => $serve(fn () => $render(1)));

// The page expires, and three more requests arrive during its rebuild.
sleep(1);
$serve(function () use ($serve, $render): string {
    inProcesses(3, fn () => $serve(fn () => $render(3)));
    return $render(2);
});
$serve(fn () => $render(3));

// So that the example can run again.
Lock::for('example:page:home', $url)->forget();
