--TEST--
locks() lists each lock that matches once, or says that the backend cannot
--FILE--
<?php

use DistLock\{Holder, UnsupportedException};
use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start();
$table = $backend->arguments()['table'] ?? null;
$list = fn (string $pattern = '*') => DistLock\locks($backend->url(), $pattern, $table);
if (!$backend->has('lease fence')) {
    Expect::throws(UnsupportedException::class, $list, 'distlock top');
    exit("done\n");
}
$keys = function (iterable $holders): array {
    $keys = array_map(fn (Holder $holder) => $holder->key, [...$holders]);
    sort($keys, SORT_STRING);
    return $keys;
};
Expect::same([], $keys($list()));

$names = ["a\0\xff\n", 'a*[b]', 'a{b}c', str_repeat('z', 1024), ...array_map(fn ($n) => "order:$n", range(100, 239))];
$locks = array_map(fn (string $name) => $backend->lock($name, prefix: 'app:', ttl: 600), $names);
array_map(fn ($lock) => $lock->lock(), $locks);
$backend->lock('released')->synchronized(fn ($lock) => $lock->fence());
$all = array_map(fn (string $name) => "app:$name", $names);
sort($all, SORT_STRING);

$listing = $list();
Expect::same([$all, $all], [$keys($listing), $keys($listing)]);
Expect::same(['app:a*[b]'], $keys($list('app:a\*\[b]')));
Expect::same(['app:order:117', 'app:order:217'], $keys($list('*:ord?r:[12]17')));
Expect::same([], $keys($list('order:*')));
[$holder] = [...$list('app:a{*')];
Expect::same([$locks[2]->token(), gethostname(), getmypid()], [$holder->token, $holder->host, $holder->pid]);
Expect::between(500, $backend->storedLease(600), $holder->remaining);

for ($listing = $list(), $paged = []; ($page = $listing->nextPage()) !== null;) {
    array_push($paged, ...$page);
}
Expect::same($all, $keys($paged));
Expect::between(count($all), INF, $listing->scanned());
Expect::throws(ValueError::class, fn () => $list('a['), 'pattern');
Expect::throws(ValueError::class, fn () => $list(str_repeat('*', 5000)), 'at most');
array_map(fn ($lock) => $lock->unlock(), $locks);
echo "done\n";
?>
--EXPECT--
done
