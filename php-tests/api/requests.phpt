--TEST--
The listener and ini_set() end with their request, even a listener set during the session's write
--FILE--
<?php

use DistLock\Harness\{Clock, Expect, Php, Port, Process, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$directory = TempDir::create();
file_put_contents("$directory/index.php", '<?php
    $listen = fn () => DistLock\listen(fn ($event) => print "$event->type ") ?? true;
    if (isset($_GET["listen"])) {
        $listen();
        ini_set("distlock.prefix", "changed:" . $_GET["listen"]);
    }
    if (isset($_GET["late"])) {
        $yes = fn () => true;
        @session_set_save_handler($yes, $yes, fn () => "", $listen, $yes, fn () => 0);
        session_start();
    }
    echo (new CacheLock("k", getcwd()))->synchronized(fn ($lock) => $lock->__debugInfo()["prefix"]);
');
$port = Port::reserve();
$command = [...Php::command(['distlock.prefix' => 'master:']), '-S', "127.0.0.1:$port", '-t', $directory];
$server = new Process($command, [1 => ['null'], 2 => ['null']]);
Clock::until(fn () => Port::connect($port), 'the web server');
$get = fn ($query) => file_get_contents("http://127.0.0.1:$port/?$query");

Expect::same('acquired released changed:1', $get('listen=1'));
Expect::same('master:', $get('late'));
Expect::same('master:', $get(''));
Expect::same('acquired released changed:2', $get('listen=2'));
echo "done\n";
?>
--EXPECT--
done
