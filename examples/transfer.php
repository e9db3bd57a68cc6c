<?php

declare(strict_types=1);

// Transfers run in both directions at once. MultiLock takes the two accounts in one order, however
// they are named, so the transfers cannot deadlock.

use DistLock\{Lock, MultiLock};

use function Examples\{inProcesses, lockUrl, scratchDirectory};

require __DIR__ . '/support.php';

$url = lockUrl();
$bank = scratchDirectory();
$balance = fn (string $account): int => (int) file_get_contents("$bank/$account");
file_put_contents("$bank/checking", '100');
file_put_contents("$bank/savings", '100');

$transfer = function (string $from, string $to, int $amount) use ($url, $bank, $balance): void {
    $accounts = new MultiLock(Lock::for("example:account:$from", $url), Lock::for("example:account:$to", $url));
    $accounts->synchronized(function () use ($from, $to, $amount, $bank, $balance): void {
        file_put_contents("$bank/$from", (string) ($balance($from) - $amount));
        file_put_contents("$bank/$to", (string) ($balance($to) + $amount));
    }, wait: 10.0);
};

inProcesses(2, function (int $number) use ($transfer): void {
    for ($round = 0; $round < 20; $round++) {
        $number === 1 ? $transfer('checking', 'savings', 3) : $transfer('savings', 'checking', 1);
    }
});

echo "Checking: {$balance('checking')}, savings: {$balance('savings')}\n";
