--TEST--
activity(), holder() and a timeout say who holds a key, since when and where, and who waits
--FILE--
<?php

use DistLock\{Activity, LostException, TimeoutException};
use DistLock\Harness\{Backend, Clock, Expect, Peer, TempDir};

use function DistLock\activity;

require __DIR__ . '/../support/bootstrap.php';

ini_set('distlock.path', $path = TempDir::create());
$backend = Backend::start();
$lock = $backend->lock("k\xff", prefix: 'app:');
$features = array_filter(['lease', 'fence', 'readers', 'permits'], $backend->has(...));
Expect::same(array_values($features), $lock->features());
Expect::throws(LostException::class, $lock->assertHeld(...), 'is not held');

$began = Clock::now();
$line = $lock->lock() ? __LINE__ : 0;
$lock->assertHeld();
$waiter = new Peer(['distlock.path' => $path]);
$waiter->begin(function ($context) use ($backend) {
    $context->lock = $backend->lock("app:k\xff", prefix: '');
    return $context->lock->lock();
});
Clock::until(fn () => count(activity()) === 2, 'the waiter');

[$hold, $wait] = activity();
$shown = $lock->__debugInfo();
$facts = fn (Activity $one) => [$one->state, $one->pid, $one->key, $one->backend, $one->server];
Expect::same(['holding', getmypid(), "app:k\xff", $shown['backend'], $shown['server']], $facts($hold));
Expect::same(['waiting', $waiter->process->pid, "app:k\xff", $shown['backend'], $shown['server']], $facts($wait));
Expect::same([__FILE__, $line, __FILE__], [$hold->file, $hold->line, $hold->request]);
Expect::between($wait->seconds, Clock::now() - $began, $hold->seconds);

$other = $backend->lock("app:k\xff", prefix: '');
$holder = $other->holder();
Expect::same(
    ["app:k\xff", getmypid(), 1, __FILE__, $line, __FILE__],
    [$holder->key, $holder->pid, $holder->waiters, $holder->file, $holder->line, $holder->request],
);
Expect::between($hold->seconds, Clock::now() - $began, $holder->held);
Expect::throws(TimeoutException::class, fn () => $other->synchronized(fn () => 1, 0), __FILE__ . ":$line");

// A process with another directory stands for another machine.
ini_set('distlock.path', TempDir::create());
$holder = $backend->lock("app:k\xff", prefix: '')->holder();
Expect::same("app:k\xff", $holder->key);
// The servers that keep a queue also keep notes.
$backend->has('lease wakeup') || Expect::same([null, null, null], [$holder->held, $holder->waiters, $holder->file]);
ini_set('distlock.path', $path);

$lock->unlock();
Expect::true($waiter->result());
Expect::same([['holding', $waiter->process->pid]], array_map(fn ($one) => [$one->state, $one->pid], activity()));
$waiter->process->kill();
Expect::same([], activity(), 'a killed process leaves no entry');

$lost = $backend->lock('lost');
$lost->lock();
$backend->wipe();
Clock::until(fn () => !$lost->isHeld(), 'the loss');
Expect::throws(LostException::class, $lost->assertHeld(...), 'was lost');
Expect::same([], activity(), 'a hold that is known to be lost');
echo "done\n";
?>
--EXPECT--
done
