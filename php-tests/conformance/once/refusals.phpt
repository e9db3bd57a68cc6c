--TEST--
A result that is too large or of a class that was not allowed is an error, and makes no object
--ENV--
NEEDS=once
--FILE--
<?php

use DistLock\{LockException, UnstoredResultException};
use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../../support/bootstrap.php';

enum Suit
{
    case Hearts;
}

final class Receipt
{
    public static int $woken = 0;

    public function __wakeup(): void
    {
        self::$woken++;
    }
}

$backend = Backend::start();
$never = fn () => throw new AssertionError('it ran again');
$unfit = [
    '512 KiB' => str_repeat('x', 524_277),
    '"Receipt"' => ['inside' => new Receipt()],
    '"Suit"' => Suit::Hearts,
    'Closure' => $never,
    'Generator' => (fn () => yield)(),
    'resource' => [[STDIN]],
];
foreach ($unfit as $reason => $value) {
    $lock = $backend->lock($reason);
    $refusal = Expect::throws(UnstoredResultException::class, fn () => $lock->once(fn () => $value, 600), $reason);
    Expect::true($refusal->getResult() === $value, $reason);
    Expect::same('interrupted', $lock->onceState());
    $failing = fn () => $lock->once($never, 600, recover: fn () => throw new DomainException());
    Expect::throws(DomainException::class, $failing);
    Expect::same('recovered', $lock->once($never, 600, recover: fn () => 'recovered'));
    Expect::same('recovered', $lock->once($never, 600, recover: $never));
}

$lock = $backend->lock('objects');
$lock->once(fn () => [new Receipt(), Suit::Hearts], 600, classes: [Receipt::class, Suit::class]);
foreach ([[], [Receipt::class], [Suit::class]] as $classes) {
    Expect::throws(LockException::class, fn () => $lock->once($never, 600, classes: $classes), 'not in $classes');
}
Expect::same(0, Receipt::$woken);
[$receipt, $suit] = $lock->once($never, 600, classes: ['\receipt', Suit::class]);
Expect::same([Receipt::class, Suit::Hearts, 1], [$receipt::class, $suit, Receipt::$woken]);
echo "done\n";
?>
--EXPECT--
done
