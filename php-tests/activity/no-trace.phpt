--TEST--
The activity file keeps no key, token or request after a hold or a wait has ended, or its worker was killed
--ENV--
NEEDS=fpm
--FILE--
<?php

use DistLock\Harness\{Clock, Expect, FastCgiRequest, FpmPool, TempDir};

use function DistLock\activity;

require __DIR__ . '/../support/bootstrap.php';

ini_set('distlock.path', $path = TempDir::create());
file_put_contents($page = TempDir::create() . '/index.php', '<?php
    $lock = new CacheLock("user:SECRET");
    $lock->lock();
    echo (int) (new CacheLock("user:SECRET"))->lock(0.01);
    sleep($_SERVER["PAUSE"]);');
$pool = new FpmPool(1, ['distlock.path' => $path]);
$request = fn (int $pause) => new FastCgiRequest($pool->port, $page, '', [
    'REQUEST_METHOD' => 'GET',
    'REQUEST_URI' => '/reset/SECRET',
    'PAUSE' => "$pause",
]);
$stored = fn () => file_get_contents(glob("$path/*.activity")[0]);

Expect::same('0', $request(0)->output());
Clock::until(fn () => activity() === [], 'the request to end');
Expect::false(str_contains($stored(), 'SECRET'), 'after the request');

$running = $request(60);
[$entry] = Clock::until(activity(...), 'the hold');
Expect::same(['user:SECRET', 'GET /reset/SECRET'], [$entry->key, $entry->request]);
$pool->kill();
Clock::until(fn () => activity() === [], 'the worker to die');
Expect::false(str_contains($stored(), 'SECRET'), 'after the kill');
echo "done\n";
?>
--EXPECT--
done
