--TEST--
A message names the holder, and neither its request nor its token
--FILE--
<?php

use DistLock\TimeoutException;
use DistLock\Harness\{Backend, Clock, Expect, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start();
$directory = TempDir::create();
$holder = $backend->lock('key', token: 'SECRET');
$line = $holder->lock() ? __LINE__ : 0;
Clock::until(fn () => $holder->holder()->held > 1.0, 'a hold that is old enough to be described');
Expect::contains('secrets', $holder->holder()->request, 'the owner sees its own request');

$message = fn () => Expect::throws(TimeoutException::class, fn () => $backend->lock('key')->synchronized('usleep', 0))
    ->getMessage();
Expect::matches('/held by .* taken at \S+:' . $line . ' [\d.]+ s ago(; waiters: \d)?[^\/]*$/', $message());
Expect::lacks('SECRET', $message());

// With an activity table of its own, this is as good as another machine.
ini_set('distlock.path', $directory);
Expect::lacks('SECRET', $message());
Expect::same(null, $backend->lock('key')->holder()->request);
echo "done\n";
?>
--EXPECT--
done
