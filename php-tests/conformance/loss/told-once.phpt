--TEST--
Every loss is reported once: by unlock(), or by a warning, unless the program knows
--FILE--
<?php

use DistLock\{LostException, MultiLock};
use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$lost = function (string $key, int $entries = 1) use ($backend) {
    $lock = $backend->lock($key);
    array_map(fn () => $lock->lock(), range(1, $entries));
    $backend->wipe();
    return $lock;
};

$lock = $lost('untold');
Expect::throws(LostException::class, $lock->unlock(...), 'was lost');
Expect::same([0, false], [$lock->holdCount(), $lock->unlock()]);

$tellers = [
    'isHeld' => fn ($lock) => Expect::false($lock->isHeld()),
    'extend' => fn ($lock) => Expect::false($lock->extend()),
    'a discarded extend' => fn ($lock) => Expect::throws(LostException::class, function () use ($lock) {
        $lock->extend();
    }),
];
foreach ($tellers as $name => $tell) {
    $tell($lock = $lost($name, 2));
    Expect::same([false, false, 0], [$lock->unlock(), $lock->unlock(), $lock->holdCount()], $name);
    $tell($lock = $lost("$name, and no warning"));
    $lock = null;
}

Expect::warns(fn () => $lost('destroyed') && true, 'was lost');
$fail = fn () => $backend->lock('thrown')->synchronized(fn () => throw new DomainException((string) $backend->wipe()));
Expect::warns(fn () => Expect::throws(DomainException::class, $fail), 'was lost');

if ($backend->name !== 'fake') {
    $scope = new DistLock\Scope();
    $lock = $lost('scope');
    Expect::warns($scope->close(...), 'was lost');
}

$multi = new ($backend->name === 'fake' ? DistLock\Testing\FakeMultiLock::class : MultiLock::class)(
    ...array_map($backend->lock(...), ['a', 'b']),
);
$multi->lock();
$backend->wipe();
Expect::throws(LostException::class, $multi->unlock(...));
$multi->lock();
$backend->wipe();
Expect::same([false, false], [$multi->isHeld(), $multi->unlock()], 'one member tells for all');
echo "done\n";
?>
--EXPECT--
done
