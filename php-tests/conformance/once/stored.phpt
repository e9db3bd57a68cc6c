--TEST--
A damaged record is an error until it is forgotten, and a record is never taken for a lock
--ENV--
NEEDS=once
--FILE--
<?php

use DistLock\LockException;
use DistLock\Harness\{Backend, Expect, Records};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$never = fn () => throw new AssertionError('it ran again');
$lock = $backend->lock('key');
$store = fn () => Expect::same('result', $lock->once(fn () => 'result', 600, fingerprint: 'secret body'));
$store();

$record = current(Records::of($backend));
$hash = hash('sha256', 'secret body');
Expect::matches('/^once1 \d{16} [\da-f]{16} ' . $hash . ' 0 \d+ \d+ [01]\ns:6:"result";$/', $record);
if ($backend->has('lease') && !str_starts_with($backend->name, 'memcached')) {
    $table = array_intersect_key($backend->arguments(), ['table' => true]);
    Expect::same([], iterator_to_array(DistLock\locks($backend->url(), ...$table)));
}
$backend->has('lease') && Expect::false($lock->forceUnlock());
Expect::same([null, 'fresh'], [$lock->holder(), $lock->onceState()]);

$damages = [
    fn (string $record) => str_replace('s:6:"result";', 'O:8:"stdClass":0:{}', $record),
    fn (string $record) => substr($record, 0, -1),
    fn () => 'garbage',
    fn () => '',
];
foreach ($damages as $number => $damage) {
    Records::replace($backend, $damage(current(Records::of($backend))));
    $read = fn () => $lock->once($never, 600, fingerprint: 'secret body', classes: [stdClass::class]);
    Expect::throws(LockException::class, $read, 'is damaged; forget()', "damage $number");
    Expect::true($lock->forget());
    $store();
}
echo "done\n";
?>
--EXPECT--
done
