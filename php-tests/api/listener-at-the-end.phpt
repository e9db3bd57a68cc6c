--TEST--
A release after PHP has stopped running code does not call the listener
--FILE--
<?php

use DistLock\Harness\{Expect, Php, Process, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$php = Php::command(['distlock.path' => TempDir::create(), 'memory_limit' => '8M']);
$scripts = [
    'DistLock\listen(fn () => null); (new CacheLock("k"))->synchronized(fn () => str_repeat("x", 1 << 24));'
        => 'Allowed memory',
    '$write = function () {
        DistLock\listen(fn ($event) => print $event->type);
        $GLOBALS["all"] = new DistLock\MultiLock(new CacheLock("k"));
        $GLOBALS["owner"] = (object) ["lock" => new CacheLock("other")];
        return $GLOBALS["all"]->lock() && $GLOBALS["owner"]->lock->lock();
    };
    $yes = fn () => true;
    @session_set_save_handler($yes, $yes, fn () => "", $write, $yes, fn () => 0);
    session_start();' => 'acquired',
];
foreach ($scripts as $script => $expected) {
    [, $output] = Process::run([...$php, '-r', $script]);
    Expect::contains($expected, $output);
    Expect::lacks("Couldn't execute", $output);
}
echo "done\n";
?>
--EXPECT--
done
