--TEST--
A hold that one build detached is resumed, or broken, by the other
--ENV--
NEEDS=release lease
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$modes = [
    'exclusive' => ['lock', []],
    ...($backend->has('readers') ? ['shared' => ['lockShared', []]] : []),
    ...($backend->has('permits') ? ['permit' => ['lock', ['permits' => 2]]] : []),
];
foreach ($backend->besideRelease() as $order => [$one, $other]) {
    foreach ($modes as $mode => [$method, $options]) {
        $what = "$order, $mode";
        [$giver, $taker] = [$one->remoteLock($mode, ...$options), $other->remoteLock($mode, ...$options)];
        $giver->$method();
        $token = $giver->detach(600);
        Expect::true($taker->isLocked(), $what);
        Expect::true($taker->resume($token), $what);
        Expect::false($giver->resume($token), "$what, a second time");
        Expect::true($taker->isHeld() && $taker->extend(600) && $taker->unlock(), $what);
        Expect::false($giver->isLocked(), $what);

        $giver->$method();
        $token = $giver->detach(600);
        Expect::true($taker->resume($token, keepToken: true), $what);
        Expect::same($token, $taker->token(), $what);
        Expect::true($taker->unlock(), $what);

        $giver->$method();
        Expect::true($taker->forceUnlock(), $what);
        Expect::false($giver->isHeld() || $giver->unlock(), $what);
    }
}
echo "done\n";
?>
--EXPECT--
done
