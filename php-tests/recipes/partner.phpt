--TEST--
The recipe for a partner's limit has three calls under way, and never a fourth
--FILE--
<?php

use DistLock\Harness\{Backend, Expect, Recipe};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redis');
$caller = fn () => new Recipe('A limit on calls to a partner', $backend, ['request' => 'ping']);

$calling = array_map(fn () => $caller()->calls('callPartner', 'ping'), range(1, 3));
$waiting = [$caller()->waits(), $caller()->waits()];
while ($calling) {
    Expect::same('pong', array_shift($calling)->answer('pong')->result());
    if ($waiting) {
        $calling[] = Recipe::next($waiting)->calls('callPartner', 'ping');
        array_map(fn (Recipe $other) => $other->waits(), $waiting);
    }
}
echo "done\n";
?>
--EXPECT--
done
