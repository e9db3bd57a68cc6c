--TEST--
The names in the server are the documented ones
--ENV--
NEEDS=mysql postgres
--FILE--
<?php

use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('mysql');
$lock = $backend->lock('key', prefix: 'app:');
$lock->lock();
$name = "CONCAT('distlock.', LEFT(SHA2(CONCAT(LOWER(DATABASE()), x'00', 'app:key'), 256), 54))";
Expect::same(0, $backend->stores[0]->pdo()->query("SELECT IS_FREE_LOCK($name)")->fetchColumn());
Expect::matches('/^(localhost|127.0.0.1)$/', $lock->holder()->host);
$lock->unlock();

$backend = Backend::start('postgres');
$lock = $backend->lock('key', prefix: 'app:');
$lock->lock();
$name = "('x' || left(encode(sha256('app:key'), 'hex'), 16))::bit(64)::int8";
Expect::false($backend->stores[0]->pdo()->query("SELECT pg_try_advisory_lock($name)")->fetchColumn());
Expect::same(getmypid(), $lock->holder()->pid);
$lock->unlock();

$backend = Backend::start('mysql-table');
$lock = $backend->lock('key', prefix: 'app:', ttl: INF);
$lock->lock();
$fence = $lock->fence();
$row = fn ($name) => $backend->stores[0]->pdo()
    ->query("SELECT * FROM locks WHERE id = UNHEX(SHA2('$name', 256))")->fetch();
Expect::same(['app:key', $lock->token()], [$row('app:key')['name'], $row('app:key')['token']]);
Expect::same('9999-12-31 00:00:00.000000', $row('app:key')['expires_at']);
Expect::same($fence, $row('app:key~distlock~fence')['counter']);
$lock->unlock();
Expect::false($row('app:key'));

$backend = Backend::start('postgres-table');
$lock = $backend->lock('key', prefix: 'app:', ttl: INF);
$lock->lock();
$fence = $lock->fence();
$row = fn ($name) => $backend->stores[0]->pdo()->query(
    "SELECT encode(name, 'escape'), encode(token, 'escape'), (expires_at AT TIME ZONE 'UTC')::text, counter
    FROM locks WHERE id = sha256('$name')",
)->fetch(PDO::FETCH_NUM);
Expect::same(['app:key', $lock->token(), '9999-12-31 00:00:00', 0], $row('app:key'));
Expect::same($fence, $row('app:key~distlock~fence')[3]);
$lock->unlock();
Expect::false($row('app:key'));
echo "done\n";
?>
--EXPECT--
done
