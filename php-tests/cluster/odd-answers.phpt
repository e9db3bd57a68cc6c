--TEST--
A seed that knows no slots or wrong ones, a redirect with no host, and a range for each slot
--ENV--
NEEDS=redis7
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, FrontServer, Port, RedisCluster, RedisServer};

require __DIR__ . '/../support/bootstrap.php';

$cluster = new RedisCluster();
$plain = new RedisServer(['bind 127.0.0.1 127.0.0.2']);
$at = fn (string ...$seeds) => new Backend('cluster', ['redis+cluster://' . implode(',', $seeds)], []);
$range = fn (int $first, int $last, int $port) =>
    "*3\r\n:$first\r\n:$last\r\n*4\r\n\$9\r\n127.0.0.1\r\n:$port\r\n\$40\r\n" . sha1("$port") . "\r\n*0\r\n";
$seedWith = function (string $slots) use ($plain): FrontServer {
    return new FrontServer('redis', $plain->port, fn ($command) => $command === ['CLUSTER', 'SLOTS'] ? $slots : null);
};

// Seeds are asked in the order of their names.
$good = "localhost:{$cluster->nodes[0]->port}";
foreach (['none' => "*0\r\n", 'a dead owner' => "*1\r\n" . $range(0, 16383, Port::reserve())] as $what => $slots) {
    ($lock = $at($seedWith($slots)->address(), $good)->lock('key'))->lock(0);
    Expect::same($lock->token(), $cluster->get('lock:key'), $what);
    Expect::true($lock->unlock(), $what);
}

foreach ([4096, 8192, 16384] as $count) {
    $owner = fn (int $slot) => $cluster->nodes[($slot > 5460) + ($slot > 10922)]->port;
    $step = intdiv(16384, $count);
    $ranges = array_map(fn (int $slot) => $range($slot, $slot + $step - 1, $owner($slot)), range(0, 16383, $step));
    $seed = $seedWith("*$count\r\n" . implode($ranges));
    $backend = $at($seed->address())->withOptions('timeout=' . Clock::scaled(6));
    Expect::true($backend->canLock('a') && $backend->canLock('b') && $backend->canLock('c'), "$count ranges");
}

$answer = function (array $command) use ($plain): ?string {
    $isOfLock = in_array('lock:key', $command, true);
    return $isOfLock ? "-ASK 12 :$plain->port\r\n" : null;
};
$source = new FrontServer('redis', $plain->port, $answer);
$seed = $seedWith("*1\r\n" . $range(0, 16383, $source->port));
Expect::true($at("127.0.0.2:$plain->port", $seed->address())->canLock('key'));
Expect::lacks('laddr=127.0.0.2', $plain->call('CLIENT', 'LIST'), 'the host of the first seed');
echo "done\n";
?>
--EXPECT--
done
