--TEST--
An exit or a fatal error in any callback releases before the shutdown functions
--FILE--
<?php

use DistLock\Harness\{Expect, Php, Process, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$setUp = '
    $lock = new CacheLock("k");
    $busy = new CacheLock("busy");
    $busy->lock();
    register_shutdown_function(fn () => print "holds: {$lock->holdCount()}");
';
$places = [
    '$lock->synchronized($end);',
    '(new Fiber(fn () => $lock->synchronized($end)))->start();',
    '$lock->synchronized(fn () => $lock->remember(fn () => null, $end));',
    'DistLock\listen($end); $lock->lock();',
    '$lock->synchronized(fn () => (new CacheLock("busy", onTimeout: $end))->synchronized("time", 0));',
    '$lock->synchronized(function () use ($end) { DistLock\listen($end); throw new Exception(); });',
];
$endings = ['exit(7)' => 7, 'eval("class Exception {}")' => 255];
$php = Php::command(['distlock.path' => TempDir::create()]);
foreach ($places as $place) {
    foreach ($endings as $ending => $expected) {
        [$status, $output] = Process::run([...$php, '-r', "$setUp \$end = fn () => $ending; $place echo 'went on';"]);
        Expect::same($expected, $status, "$place $output");
        Expect::matches('/\A(\nFatal error: Cannot [^\n]*\n(Stack trace:\n(#.*\n)+)?)?holds: 0\z/', $output, $place);
    }
}
echo "done\n";
?>
--EXPECT--
done
