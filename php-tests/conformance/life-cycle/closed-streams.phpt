--TEST--
The output of a daemon that closed its standard streams does not reach the server
--ENV--
NEEDS=server
--FILE--
<?php

use DistLock\Harness\{Backend, Expect, Php};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
[$status] = Php::run(function () use ($backend) {
    ignore_user_abort(true);
    array_map(fclose(...), [STDIN, STDOUT, STDERR]);
    $lock = $backend->lock('key');
    $lock->lock();
    $sockets = array_filter([0, 1, 2], fn ($fd) => str_starts_with((string) @readlink("/proc/self/fd/$fd"), 'socket:'));
    echo "a line of output\r\n";
    exit($lock->unlock() && !$sockets ? 0 : 1);
});
Expect::same(0, $status);
echo "done\n";
?>
--EXPECT--
done
