<?php

declare(strict_types=1);

// While one request rebuilds an expired page, the others serve the old one and do not wait.
// They wait only when the cache has no page at all.

use DistLock\Event;
use DistLock\Lock;

use function Examples\{inProcesses, lockUrl, scratchDirectory};

require __DIR__ . '/support.php';

$url = lockUrl();
$file = scratchDirectory() . '/page';

// Like apcu_fetch(), Redis::get() and Memcached::get(), this cache answers a miss with false.
$get = function () use ($file): array|false {
    return json_decode((string) @file_get_contents($file), true) ?? false;
};
$set = function (string $html, int $freshUntil) use ($file): array {
    file_put_contents("$file.new", json_encode($page = ['html' => $html, 'freshUntil' => $freshUntil]));
    rename("$file.new", $file);
    return $page;
};

// This never prints. A failed tryLock() is a "busy" event, whereas lock(0) would be a "timeout".
DistLock\listen(fn (Event $event) => $event->type === 'timeout' && print "Alert: $event->key timed out\n");

$serve = function (callable $render) use ($url, $get, $set): void {
    $lock = Lock::for('example:page:home', $url);
    $build = fn (): array => $set($render(), time() + 600);

    $page = $lock->remember($get, $build, wait: 10.0);

    if ($page['freshUntil'] <= time() && $lock->tryLock()) {
        try {
            // Another request may have rebuilt it since the first look.
            $page = $get();
            $page = $page && $page['freshUntil'] > time() ? $page : $build();
        } finally {
            $lock->unlock();
        }
    }
    printf("Serving %s%s\n", $page['freshUntil'] > time() ? '' : 'stale ', $page['html']);
};

$render = function (int $version): string {
    echo "Rendering version $version\n";
    return "version $version";
};

// The cache is empty.
inProcesses(4, fn () => $serve(fn () => $render(1)));

// The page expires, and three more requests arrive during its rebuild.
$set('version 1', time() - 1);
$serve(function () use ($serve, $render): string {
    $html = $render(2);
    inProcesses(3, fn () => $serve(fn () => $render(3)));
    return $html;
});
$serve(fn () => $render(3));
