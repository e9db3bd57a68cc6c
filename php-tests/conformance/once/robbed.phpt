--TEST--
A run that has lost its lock stores nothing, and is seen by recover
--ENV--
NEEDS=once lease
--FILE--
<?php

use DistLock\LostException;
use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$never = fn () => throw new AssertionError('it ran again');
foreach (['returns', 'throws'] as $ending) {
    foreach (['alone', 'overtaken'] as $case) {
        [$key, $thief] = ["$ending $case", $backend->remoteLock("$ending $case")];
        $recover = fn () => $backend->lock($key)->once($never, 600, recover: fn () => 'later');
        $work = function () use ($thief, $recover, $ending, $case): string {
            Expect::true($thief->forceUnlock());
            $case === 'overtaken' && Expect::same('later', $recover());
            return $ending === 'returns' ? 'late' : throw new DomainException();
        };
        $class = $ending === 'returns' ? LostException::class : DomainException::class;
        $thrown = Expect::throws($class, fn () => $backend->lock($key)->once($work, 600), what: $key);
        $ending === 'returns' && Expect::same('late', $thrown->getResult());
        Expect::same($case === 'alone' ? 'interrupted' : 'fresh', $backend->lock($key)->onceState(), $key);
        Expect::same('later', $recover(), $key);
    }
}
echo "done\n";
?>
--EXPECT--
done
