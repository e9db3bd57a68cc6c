<?php

declare(strict_types=1);

// A webhook delivers one order four times. It ships once, and every delivery gets the same tracking number.
// The worker of a second order is killed half way, so the next delivery asks the warehouse what happened.

use DistLock\Lock;

use function Examples\{crash, inProcesses, lockUrl};

require __DIR__ . '/support.php';

$url = lockUrl();

$deliver = function (int $order, callable $ship) use ($url): void {
    $tracking = Lock::for("example:order:$order", $url, ttl: 1)->once(
        $ship,
        keep: 86400,
        fingerprint: "the body of the webhook for order $order",
        recover: function () use ($order): string {
            echo "Asking the warehouse about order $order\n";
            return "T-$order";
        },
    );
    echo "Order $order has the tracking number $tracking\n";
};

inProcesses(4, fn () => $deliver(42, function (): string {
    usleep(50_000); // the call to the warehouse
    echo "Shipped order 42\n";
    return 'T-42';
}));

inProcesses(1, fn () => $deliver(43, crash(...)));
$deliver(43, fn () => print "Shipped order 43 twice\n");

// So that the example can run again.
Lock::for('example:order:42', $url)->forget();
Lock::for('example:order:43', $url)->forget();
