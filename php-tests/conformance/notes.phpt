--TEST--
A long hold on Redis or etcd tells other machines its age, its place and its waiters
--ENV--
NEEDS=lease readers
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, TempDir};
use DistLock\TimeoutException;

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start();
$locks = [
    'renewed' => $backend->lock('renewed'),
    'fixed' => $backend->lock('fixed', ttl: 600, renew: false),
    'endless' => $backend->lock('endless', ttl: INF),
    'chosen' => $backend->lock('chosen', token: "a 1\0", ttl: 600),
    'shared' => $backend->lock('shared'),
];
$started = Clock::now();
foreach ($locks as $key => $lock) {
    [$line] = [__LINE__, $key === 'shared' ? $lock->lockShared() : $lock->lock()];
}
ini_set('distlock.activity', '0');
($private = $backend->lock('private'))->lock();
ini_set('distlock.activity', '1');

// With an activity table of its own, what follows is as good as on another machine.
ini_set('distlock.path', TempDir::create());
$noted = fn (string $key) => Clock::until(
    fn () => ($holder = $backend->lock($key)->holder())->held === null ? null : $holder,
    "the note of $key",
);
foreach (array_keys($locks) as $key) {
    $holder = $noted($key);
    Expect::same([__FILE__, $line], [$holder->file, $holder->line]);
    Expect::same([gethostname(), getmypid()], [$holder->host, $holder->pid]);
    Expect::same(null, $holder->request);
    Expect::between(0.9, Clock::now() - $started + 0.1, $holder->held, $key);
}
$holder = $noted('private');
Expect::same([null, null, null], [$holder->file, $holder->line, $holder->request]);
Expect::true($locks['chosen']->extend(6000));
Expect::same($line, $noted('chosen')->line);

$waiter = $backend->remoteLock('fixed');
$waiter->begin('lock');
Clock::until(fn () => $backend->lock('fixed')->holder()->waiters === 1, 'the waiter');
$timeout = Expect::throws(TimeoutException::class, fn () => $backend->lock('fixed')->synchronized(fn () => 1, 0.01));
$place = preg_quote(__FILE__ . ":$line", '/');
Expect::matches('/' . $place . ' [\d.]+ s ago; waiters: \d/', $timeout->getMessage());
Expect::same($line, DistLock\locks($backend->url(), 'chosen')->current()->line);

ini_set('distlock.activity', '0');
Expect::same(null, $noted('fixed')->file);
Expect::same(null, DistLock\locks($backend->url(), $backend->nameOf('fixed'))->current()->file);
array_map(fn ($lock) => $lock->unlock(), [...$locks, $private]);
Expect::true($waiter->result() && $waiter->unlock());
echo "done\n";
?>
--EXPECT--
done
