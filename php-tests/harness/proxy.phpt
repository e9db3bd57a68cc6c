--TEST--
The proxy injects the faults that other tests rely on
--FILE--
<?php

use DistLock\Harness\{Clock, Expect, Port, Proxy, RedisServer};

require __DIR__ . '/../support/bootstrap.php';

$redis = new RedisServer();
$proxy = new Proxy($redis->port);
$send = function ($command) use ($proxy) {
    $socket = Port::connect($proxy->port);
    fwrite($socket, "$command\r\n");
    return $socket;
};
$isSilent = function ($socket) {
    [$sockets, $none] = [[$socket], null];
    return stream_select($sockets, $none, $none, 0, 100000) === 0;
};

$proxy->delay(0.05);
Expect::between(0.1, INF, Clock::measure(fn () => fgets($send('PING'))));

$proxy->blackHole();
$socket = $send('INCR a');
Expect::true($isSilent($socket));
Expect::same(null, $redis->call('GET', 'a'));
$proxy->heal();
Expect::same(":1\r\n", fgets($socket));

$proxy->dropReplies(1);
$socket = $send('INCR b');
Clock::until(fn () => $redis->call('GET', 'b'), 'the request to arrive');
Expect::true($isSilent($socket));
Expect::same(":2\r\n", fgets($send('INCR b')));

$proxy->replaceReplies("noise\n");
Expect::same("noise\n", fgets($send('PING')));

$proxy->refuse();
Expect::false(fgets($socket));
Expect::false(Port::connect($proxy->port));
$proxy->heal();
$redis->restart();
Expect::same(":1\r\n", fgets($send('INCR b')));
echo "done\n";
?>
--EXPECT--
done
