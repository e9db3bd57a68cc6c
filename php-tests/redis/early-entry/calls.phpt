--TEST--
Calls that depend on the claim await its answer
--FILE--
<?php

use DistLock\Harness\{EarlyEntry, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$stage = new EarlyEntry();
[$redis, $waiter] = [$stage->redis, $stage->waiter];
$stage->afterEntry('a first claim', fn (Closure $heal) => $heal());

$answers = [
    'remaining' => fn ($left) => Expect::between(2, 30, $left),
    'isHeld' => Expect::true(...),
    'extend' => Expect::true(...),
    'demote' => Expect::true(...),
    'fence' => fn ($number) => Expect::between(1, INF, $number),
    'detach' => fn ($token) => Expect::same($token, $redis->get('key')),
];
foreach ($answers as $method => $check) {
    $stage->afterEntry($method, function (Closure $heal) use ($redis, $waiter, $method, $check): void {
        // The claim is then refused at first, and a call that did not wait would overtake it.
        $redis->call('SCRIPT', 'FLUSH');
        $waiter->begin($method);
        $heal();
        $check($waiter->result());
    });
}
echo "done\n";
?>
--EXPECT--
done
