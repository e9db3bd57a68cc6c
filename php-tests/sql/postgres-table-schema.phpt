--TEST--
PostgreSQL table: which table is meant, who makes it, and which ones are refused
--ENV--
NEEDS=postgres
--FILE--
<?php

use DistLock\{BackendException, UnsupportedException};
use DistLock\Harness\{Cleanup, Expect, PostgresDatabase};

require __DIR__ . '/../support/bootstrap.php';

$database = PostgresDatabase::fresh();
$pdo = $database->pdo();
$pdo->exec('CREATE SCHEMA app; CREATE SCHEMA "My App"; CREATE SCHEMA postgres');
$make = fn (string $table, string $query = '') => new PostgresLock('key', "{$database->url()}?$query", table: $table);

$odd = "it's; -- \\ \$\$ \u{1F512}";
$cases = [
    // The server's own search_path would choose the schema that is named after the role.
    ['public.locks', 'locks', ''],
    ['public.locks', 'locks', 'search_path=%22$user%22,public'],
    ['app.locks', 'app.locks', 'schema=public'],
    ['app.locks', 'locks', 'schema=app'],
    ['app.locks', 'locks', 'search_path=app,%20public'],
    ['app.locks', 'locks', 'options=-c%20search_path%3DAPP,public%20-c%20work_mem%3D1MB'],
    ['app.locks', 'locks', 'options=--search-path%3Dapp'],
    ['"My App"."Locks"', 'Locks', 'schema=My%20App'],
    ['"My App"."Locks"', 'Locks', 'options=' . rawurlencode('-csearch_path="My\ App"')],
    ["public.\"$odd\"", $odd, ''],
];
foreach ($cases as [$expected, $table, $query]) {
    $rows = fn () => $pdo->query("SELECT count(*) FROM $expected")->fetchColumn();
    Expect::same([1, 0], [$make($table, $query)->synchronized($rows), $rows()], "$table $query");
}
foreach (['', 'a.b.c', '.a', 'a"b', "a\0", "\xff", str_repeat('x', 64)] as $table) {
    Expect::throws(ValueError::class, fn () => $make($table), '($table) must be');
}
Expect::throws(ValueError::class, fn () => $make('locks', 'schema=a%00b'), 'schema');
Expect::throws(BackendException::class, $make('missing.locks')->tryLock(...), 'cannot create the table');

$lock = $make('locks');
$pdo->exec('DROP TABLE public.locks');
Expect::true($lock->tryLock() && $lock->unlock(), 'it is made again');

$pdo->exec('CREATE UNLOGGED TABLE public.quick (LIKE public.locks INCLUDING ALL)');
Expect::throws(UnsupportedException::class, $make('quick')->tryLock(...), 'unlogged');

$pdo->exec('CREATE TABLE public.sessions (id bytea PRIMARY KEY, expires_at timestamptz)');
$pdo->exec("INSERT INTO sessions VALUES (sha256('key'), '2999-01-01')");
foreach (['forceUnlock', 'tryLock'] as $method) {
    Expect::throws(BackendException::class, $make('sessions')->$method(...), 'not a lock table');
}
Expect::same(1, $pdo->query('SELECT count(*) FROM sessions')->fetchColumn());
$pdo->exec('CREATE TABLE public.coarse (LIKE public.locks INCLUDING ALL)');
$pdo->exec('ALTER TABLE public.coarse ALTER expires_at TYPE timestamptz(0)');
Expect::throws(BackendException::class, $make('coarse')->tryLock(...), 'not a lock table');

// The documented table and privileges are enough.
$role = $database->name;
$pdo->exec("CREATE USER $role; REVOKE CREATE ON SCHEMA public FROM PUBLIC");
Cleanup::add(fn () => $pdo->exec("DROP OWNED BY $role; DROP USER $role"));
$lock = new PostgresLock('key', "{$database->url()}?user=$role", table: 'distlock');
Expect::throws(BackendException::class, $lock->tryLock(...), 'has its DDL');
preg_match('/CREATE TABLE.*?;/s', file_get_contents(__DIR__ . '/../../docs/backends/postgres.md'), $ddl);
$pdo->exec("$ddl[0] GRANT SELECT, INSERT, UPDATE, DELETE ON distlock TO $role");
Expect::true($lock->lock() && $lock->fence() > 0 && $lock->extend() && $lock->unlock());

// Expired rows go away.
$pdo->exec("INSERT INTO distlock SELECT sha256(n::text::bytea), 'old', '', '', '2001-01-01', 0
    FROM generate_series(1, 100) n");
while ($pdo->query("SELECT count(*) FROM distlock WHERE name = 'old'")->fetchColumn() > 0) {
    Expect::true($lock->lock() && $lock->unlock());
    Expect::between(0, 2000, $cycles = ($cycles ?? 0) + 1);
}
Expect::same(1, $pdo->query('SELECT count(*) FROM distlock')->fetchColumn(), "the fence's row stays");
echo "done\n";
?>
--EXPECT--
done
