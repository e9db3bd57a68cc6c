--TEST--
A counter stays exact while sweeps remove its lock file between holds
--FILE--
<?php

use DistLock\Harness\{Expect, Peer, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$path = TempDir::create();
file_put_contents("$path/counter", '0');
$peers = array_map(fn () => new Peer(), range(1, 4));
foreach ($peers as $peer) {
    $peer->begin(function () use ($path) {
        for ($round = 0; $round < 150; $round++) {
            (new CacheLock('counter', $path))->synchronized(function () use ($path) {
                $value = (int) file_get_contents("$path/counter");
                usleep(50);
                file_put_contents("$path/counter", $value + 1);
            });
            // Enough other keys to close the counter's file, and so expose it.
            for ($other = 0; $other < 12; $other++) {
                (new CacheLock(random_bytes(8), $path))->synchronized(fn () => null);
            }
        }
    });
}
array_map(fn ($peer) => $peer->result(), $peers);
Expect::same('600', file_get_contents("$path/counter"));
echo "done\n";
?>
--EXPECT--
done
