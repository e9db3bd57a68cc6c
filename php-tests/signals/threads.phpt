--TEST--
A signal stops every thread of PHP, and cuts the leases of all
--ENV--
NEEDS=threads pcntl
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, EmbedHost, Expect, Signalled, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redis');
$frozen = Backend::start('redis');
$address = $frozen->stores[0]->address();
$directory = TempDir::create();
$host = new EmbedHost();

// The frozen server uses up the whole delay, in which the threads could run on.
$page = function (int $number) use ($backend, $frozen, $address, $directory) {
    $locks = [$backend->lock("key $number", ttl: Signalled::TTL), $frozen->lock("key $number")];
    array_map(fn ($lock) => $lock->lock(), $locks);
    $file = fopen("$directory/$number", 'w');
    while (true) {
        fwrite($file, hrtime(true) . "\n");
        if ($number === 0 && count(glob("$directory/*")) === 3) {
            $freezer = stream_socket_client("tcp://$address");
            fwrite($freezer, "CLIENT PAUSE 60000\r\n");
            fgets($freezer);
            file_put_contents("$directory/.sent", hrtime(true));
            posix_kill(getmypid(), SIGTERM);
            sleep(100);
        }
        usleep(1000);
    }
};
Expect::throws(RuntimeException::class, fn () => $host->serve([0, 1, 2], $page), 'status ' . (128 + SIGTERM));
foreach ([0, 1, 2] as $number) {
    Expect::between(0.1, 2, Signalled::leaseOf($backend, "key $number"));
    $lastStep = max([0, ...array_map(intval(...), file("$directory/$number"))]);
    Expect::between(-INF, Clock::scaled(0.08), ($lastStep - (int) file_get_contents("$directory/.sent")) / 1e9);
}
echo "done\n";
?>
--EXPECT--
done
