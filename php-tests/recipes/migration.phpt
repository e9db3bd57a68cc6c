--TEST--
The migration recipe runs each migration once, and no host goes on before all have run
--ENV--
NEEDS=mysql
--FILE--
<?php

use DistLock\Harness\{Backend, Recipe};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('mysql');
$host = fn () => new Recipe('Migration', $backend);

$first = $host()->calls('pendingMigrations')->answer(['users', 'orders'])->calls('runMigration', 'users');
$waiting = [$host()->waits(), $host()->waits()];
$first->answer()->calls('runMigration', 'orders');
array_map(fn (Recipe $other) => $other->waits(), $waiting);
$first->answer()->result();

// Each of the others reads the list only now.
while ($waiting) {
    Recipe::next($waiting)->calls('pendingMigrations')->answer([])->result();
}
echo "done\n";
?>
--EXPECT--
done
