--TEST--
Waiters on different machines enter in order, also through twemproxy, and dead or stopped ones are passed over
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\Harness\{Clock, Expect, MemcachedServer, Peer, TempDir, TwemproxyServer};

require __DIR__ . '/../support/bootstrap.php';

$memcached = new MemcachedServer();
$list = fn (string $key) => (string) $memcached->get('~distlock~queue:' . hash('sha256', $key));
$newMachine = fn () => new Peer(['distlock.path' => TempDir::create()]);
$peers = array_map($newMachine, range(0, 3));

$enqueue = function (Peer $peer, string $key, string $url) use ($list): void {
    $before = $list($key);
    $peer->begin(function () use ($key, $url) {
        return (new MemcacheLock($key, $url))->synchronized(fn () => hrtime(true));
    });
    Clock::until(fn () => $list($key) !== $before, 'a waiter to join');
};

$proxy = new TwemproxyServer([$memcached]);
foreach (['direct' => $memcached->url(), 'twemproxy' => $proxy->url()] as $name => $url) {
    // A waiter that is kept off the processor loses its turn, so load may spoil a round. Chance wins 1 in 24.
    for ($round = $inOrder = 0; $round < 12 && $inOrder < 3; $round++) {
        $holder = new MemcacheLock($key = "$name:$round", $url);
        $holder->lock();
        array_map(fn ($peer) => $enqueue($peer, $key, $url), $peers);
        Expect::matches('/^(\+[0-9a-f]{8}){4}$/', $list($key), $name);
        $holder->unlock();
        $sorted = $entered = array_map(fn ($peer) => $peer->result(), $peers);
        sort($sorted);
        $inOrder += (int) ($sorted === $entered);
    }
    Expect::same(3, $inOrder, "$name: rounds in order");
}

$holder = new MemcacheLock('key', $url = $memcached->url());
$holder->lock();
[$killed, $stopped, $living] = $peers;
$memcached->set('~distlock~queue:' . hash('sha256', 'key'), vsprintf(str_repeat('+%08x', 500), range(1, 500)));
array_map(fn ($peer) => $enqueue($peer, 'key', $url), [$killed, $stopped, $living]);
$killed->process->signal(SIGKILL);
$stopped->process->signal(SIGSTOP);
$holder->unlock();
$living->result();
Clock::until(fn () => str_contains($list('key'), '='), 'those ahead to be dropped');
Expect::true($holder->tryLock());
$stopped->process->signal(SIGCONT);
Clock::until(fn () => strlen($list('key')) === 9, 'the stopped waiter to come back, and to compact the list');

$memcached->call('delete ~distlock~queue:' . hash('sha256', 'key'));
Expect::false((new MemcacheLock('key', $url))->lock(0.05), 'the queue has no say in exclusion');
$holder->unlock();
$stopped->result();
echo "done\n";
?>
--EXPECT--
done
