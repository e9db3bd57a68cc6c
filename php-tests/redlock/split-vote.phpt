--TEST--
Waiters that each reach different nodes first do not block each other
--FILE--
<?php

use DistLock\Harness\{Backend, Crowd};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redlock');
$routes = [$backend->proxied(), $backend->proxied()];
// Each side wins two nodes before the other arrives, and the fifth is dead.
foreach ([[2, 3], [0, 1]] as $side => $farNodes) {
    array_map(fn (int $node) => $routes[$side]->proxies[$node]->delay(0.005), $farNodes);
}
$backend->stores[4]->kill();

$crowd = new Crowd($routes[0], 'key', ['lock', 'fence']);
$crowd->add($routes[1], 'lock');
$crowd->add($routes[1], 'fence');
$crowd->awaitTurns(15);
$crowd->stop();
echo "done\n";
?>
--EXPECT--
done
