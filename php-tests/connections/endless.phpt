--TEST--
A server that never stops sending outlasts no deadline, and costs no lock on another server
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Backend, Clock, Expect, FrontServer, MemcachedServer, RedisServer, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redis');
($elsewhere = $backend->lock('elsewhere', ttl: Clock::scaled(3)))->lock();
$floods = [
    'pushes' => ['redis', '', ">2\r\n\$10\r\ninvalidate\r\n_\r\n"],
    'a list' => ['redis', "*999999999999\r\n", ":1\r\n"],
    'a line' => ['redis', '+', 'x'],
    'statistics' => ['memcached', '', "STAT a 1\r\n"],
];
$behind = ['redis' => new RedisServer(), 'memcached' => new MemcachedServer()];
$flood = function (string $start, string $part): Generator {
    yield $start . $part;
    while (true) {
        yield str_repeat($part, intdiv(16384, strlen($part)));
    }
};
foreach ($floods as $what => [$name, $start, $part]) {
    $switch = TempDir::create() . '/flood';
    $answer = fn () => file_exists($switch) ? $flood($start, $part) : null;
    $front = new FrontServer($name, $behind[$name]->port, $answer);
    $flooded = new Backend($name, ["$name://{$front->address()}?timeout=" . Clock::scaled(0.5)], []);
    ($held = $flooded->lock(bin2hex($what), ttl: Clock::scaled(1.5)))->lock();

    touch($switch);
    Clock::until(fn () => $held->remaining() === 0.0, "$what: the renewals to fail");
    $call = fn () => Expect::throws(BackendException::class, $flooded->lock('key')->tryLock(...), what: $what);
    Expect::between(0, Clock::scaled(10), Clock::measure($call), $what);
    Expect::lost($held, $what);
    Expect::true($elsewhere->isHeld(), $what);
}
Expect::true($elsewhere->unlock());
echo "done\n";
?>
--EXPECT--
done
