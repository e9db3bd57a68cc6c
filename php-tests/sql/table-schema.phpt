--TEST--
The table's name is an identifier, and the documented DDL serves a user who cannot create tables
--ENV--
NEEDS=mysql
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Expect, MysqlServer};

require __DIR__ . '/../support/bootstrap.php';

$server = new MysqlServer();
$admin = $server->pdo();
$admin->exec('SET NAMES utf8mb4');
$admin->exec('CREATE TABLE kept (id INT)');
$cycle = function (string $table, string $user = 'root') use ($server) {
    $lock = new MysqlLock('key', "mysql://$user@{$server->address()}/test?timeout=20", $table);
    Expect::between(1, PHP_INT_MAX, $lock->synchronized(fn () => $lock->fence()));
};
$names = ['select', 'a`b', 'x`; DROP TABLE kept; --', "it's \\ größer"];
array_map($cycle, $names);
$tables = $admin->query('SHOW TABLES')->fetchAll(PDO::FETCH_COLUMN);
Expect::same([[], 5], [array_diff([...$names, 'kept'], $tables), count($tables)]);
foreach (['', 'a ', "a\0b", "\xff", str_repeat('a', 65)] as $name) {
    Expect::throws(ValueError::class, fn () => $cycle($name), '$table');
}
Expect::throws(ValueError::class, fn () => new MysqlLock('key', $server->address(), 'locks'), 'database');

Expect::throws(BackendException::class, fn () => $cycle('other.locks'), 'name the database in the URL');
$admin->exec('CREATE TABLE `other.locks` LIKE `select`');
$cycle('other.locks');

$admin->exec('DROP TABLE `select`');
$cycle('select');
$admin->exec('CREATE TABLE keyless AS SELECT * FROM `select`');
Expect::throws(BackendException::class, fn () => $cycle('keyless'), 'primary key');

foreach (['localhost', '127.0.0.1'] as $host) {
    $admin->exec("CREATE USER app@'$host'; GRANT SELECT, INSERT, UPDATE, DELETE ON test.* TO app@'$host'");
}
Expect::throws(BackendException::class, fn () => $cycle('distlock', 'app'), 'cannot create the table');
preg_match('/^CREATE TABLE.*?;/ms', file_get_contents(__DIR__ . '/../../docs/backends/mysql.md'), $ddl);
$admin->exec($ddl[0]);
$cycle('distlock', 'app');
$shape = fn ($table) => strstr($admin->query("SHOW CREATE TABLE `$table`")->fetchColumn(1), '(');
Expect::same($shape('select'), $shape('distlock'));

// Leases follow the server's UTC clock, whatever zone a session starts in.
$locks = [];
foreach (['-12:00', '+13:00', '+00:00'] as $index => $zone) {
    $admin->exec("SET GLOBAL time_zone = '$zone', GLOBAL autocommit = 0");
    $locks[] = $lock = new MysqlLock('zoned', "{$server->url()}?timeout=1$index", 'distlock', ttl: 600);
    Expect::same($index === 0, $lock->tryLock(), $zone);
    Expect::between(500, 600, $lock->holder()->remaining);
}
$locks[0]->unlock();
echo "done\n";
?>
--EXPECT--
done
