--TEST--
A hold that is about to be reclaimed can be resumed, released by its token, and broken
--ENV--
NEEDS=flush
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start()->withOptions('grace=' . Clock::scaled(2));
foreach (['resume', 'unlockByToken', 'forceUnlock'] as $method) {
    [$giver, $taker] = [$backend->remoteLock($method, ttl: INF), $backend->remoteLock($method)];
    $giver->lock();
    $token = $giver->disown();

    $giver->process->freeze();
    $backend->eachStore(fn ($store) => $store->flush());
    $taker->begin($method, ...($method === 'forceUnlock' ? [] : [$token]));
    Expect::true($taker->peer->staysBusy(0.2), "$method() cannot know yet");
    $giver->process->thaw();
    Expect::true($taker->result(), $method);
    $method === 'resume' && Expect::true($taker->unlock());
    Expect::true($backend->canLock($method, Clock::patience()), "after $method()");
}
echo "done\n";
?>
--EXPECT--
done
