--TEST--
A test, and a PHP that it starts, get only what the NEEDS line names
--FILE--
<?php

use DistLock\Harness\{Expect, FpmPool, MysqlDatabase, Peer, PostgresDatabase, Requirements};

require __DIR__ . '/../support/bootstrap.php';

Expect::false(function_exists('pcntl_fork'));
Expect::false((new Peer())->run(fn () => function_exists('pcntl_fork')));
$uses = [
    'mysql' => fn () => (new MysqlDatabase(0, 'test'))->pdo(),
    'postgres' => fn () => (new PostgresDatabase(0, 'test'))->pdo(),
    'fpm' => fn () => new FpmPool(),
];
foreach ($uses as $need => $use) {
    Expect::contains("'$need'", Expect::throws(LogicException::class, $use)->getMessage());
}

$declared = Requirements::ofTest("--ENV--\nNEEDS=lease pcntl !fence mysql\n");
Expect::same([['pcntl', 'mysql'], 'lease !fence'], [$declared->needs, $declared->capabilities]);
echo "done\n";
?>
--EXPECT--
done
