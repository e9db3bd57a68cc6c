--TEST--
A SQL UPDATE that checks the fencing token rejects the late write of a paused holder
--ENV--
NEEDS=lease fence sqlite
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start();
$database = 'sqlite:' . TempDir::create() . '/shop.db';
$pdo = new PDO($database);
$pdo->exec("CREATE TABLE report (author TEXT, fence INTEGER); INSERT INTO report VALUES ('nobody', 0)");
$write = function ($author, $fence) use ($database) {
    return (new PDO($database))->exec("UPDATE report SET author = '$author', fence = $fence WHERE fence <= $fence");
};

$paused = $backend->remoteLock('report', ttl: Clock::scaled(1.5), renew: true);
$paused->lock();
$staleFence = $paused->fence();
$paused->process->freeze();
Expect::same(1, $backend->lock('report')->synchronized(fn ($lock) => $write('successor', $lock->fence())));
$paused->process->thaw();

$rows = $paused->peer->run(fn () => $write('paused', $staleFence));
Expect::same([0, 'successor'], [$rows, $pdo->query('SELECT author FROM report')->fetchColumn()]);
Expect::lost($paused);
echo "done\n";
?>
--EXPECT--
done
