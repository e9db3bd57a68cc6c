--TEST--
The checkout recipe sells exactly the stock, and rolls back a cart that it cannot fill
--ENV--
NEEDS=postgres
--FILE--
<?php

use DistLock\Harness\{Backend, Expect, PostgresDatabase, Recipe};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redis');
$database = PostgresDatabase::fresh();
$pdo = $database->pdo();
$pdo->exec("CREATE TABLE stock (sku text PRIMARY KEY, units int); INSERT INTO stock VALUES ('cup', 5), ('tea', 3)");
$buy = fn (array $cart) => new Recipe('Checkout', $backend, ['cart' => $cart], $database);

// The first buyer has read the stock, and has not written it yet.
$first = $buy(['tea' => 2, 'cup' => 1])->calls('addToOrder', 'tea', 2);
$waiting = [$buy(['cup' => 1, 'tea' => 1])->waits(), $buy(['cup' => 1, 'tea' => 1])->waits()];
$first->answer()->calls('addToOrder', 'cup', 1)->answer()->result();

Recipe::next($waiting)->calls('addToOrder', 'cup', 1)->answer()->calls('addToOrder', 'tea', 1)->answer()->result();
$last = Recipe::next($waiting)->calls('addToOrder', 'cup', 1)->answer();
Expect::throws(DomainException::class, $last->result(...), 'Not enough of tea');

Expect::same(['cup' => 3, 'tea' => 0], $pdo->query('SELECT * FROM stock ORDER BY sku')->fetchAll(PDO::FETCH_KEY_PAIR));
echo "done\n";
?>
--EXPECT--
done
