--TEST--
PostgreSQL: of several hosts, the primary is found, in any order
--ENV--
NEEDS=postgres
--FILE--
<?php

use DistLock\{BackendException, Lock};
use DistLock\Harness\{Expect, Port, PostgresServer};

require __DIR__ . '/../support/bootstrap.php';

[$primary, $standby] = [new PostgresServer(), new PostgresServer()];
$standby->kill();
touch("$standby->dir/data/standby.signal");
$standby->start();
$dead = Port::reserve();
$url = fn (int ...$ports) =>
    'postgresql://postgres@127.0.0.1:' . implode(',127.0.0.1:', $ports) . '/test?target_session_attrs=read-write';

$holder = new PostgresLock('key', $primary->url());
$holder->lock();
$spellings = [
    $url($dead, $standby->port, $primary->port),
    $url($primary->port, $standby->port, $dead),
    "postgres:///test?host=127.0.0.1,127.0.0.1&port=$standby->port,$primary->port",
    "pgsql:host=$standby->dir,$primary->dir port=$standby->port,$primary->port dbname=test",
];
foreach ($spellings as $spelling) {
    Expect::busy(Lock::for('key', $spelling), $spelling);
    Expect::same(getmypid(), Lock::for('key', $spelling)->holder()->pid, $spelling);
}
$label = fn (string $url) => Lock::for('key', $url)->__debugInfo()['server'];
Expect::same($label($spellings[0]), $label($spellings[1]));

$error = Expect::throws(BackendException::class, Lock::for('key', $url($dead, $standby->port))->tryLock(...));
Expect::matches("/$dead: .*refused.*$standby->port: .*read-only replica/", $error->getMessage());

Expect::busy(Lock::for('key', $url($primary->port, $primary->port)), 'one primary, listed twice');

$standby->pdo()->exec('SELECT pg_promote()');
$both = Lock::for('key', $url($standby->port, $primary->port));
Expect::throws(BackendException::class, $both->tryLock(...), 'both primaries');

$primary->kill();
Expect::throws(BackendException::class, $holder->unlock(...), 'may have been lost');
Expect::true(Lock::for('key', $spellings[1])->synchronized('is_object'), 'after a failover');
echo "done\n";
?>
--EXPECT--
done
