--TEST--
A hold is resumed in its own mode, and only by a lock with its number of permits
--ENV--
NEEDS=lease permits
--FILE--
<?php

use DistLock\LockException;
use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
foreach ([['lock', 1], ['lockShared', 1], ['lock', 2], ['lock', 3]] as [$take, $held]) {
    foreach ([1, 2, 3] as $asked) {
        foreach ([false, true] as $keepToken) {
            $case = "$take with $held, resumed with $asked" . ($keepToken ? ' and the token kept' : '');
            $giver = $backend->lock('key', permits: $held);
            $giver->$take();
            $token = $giver->detach(6000);
            $taker = $backend->lock('key', permits: $asked);
            if ($asked !== $held) {
                $resume = fn () => $taker->resume($token, $keepToken);
                Expect::throws(LockException::class, $resume, "permits: $held", $case);
                Expect::same(0, $taker->holdCount(), $case);
                Expect::true($giver->resume($token, keepToken: true), $case);
                Expect::between(5000, 6000, $giver->remaining(), $case);
                Expect::true($giver->unlock(), $case);
                continue;
            }
            Expect::true($taker->resume($token, $keepToken), $case);
            if ($take === 'lockShared') {
                Expect::throws(LockException::class, fn () => $taker->synchronized('time'), 'shared', $case);
            }
            Expect::true($taker->unlock(), $case);
        }
    }
}
echo "done\n";
?>
--EXPECT--
done
