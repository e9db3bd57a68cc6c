--TEST--
A wait that runs out just as the lock is released leaves nothing taken
--ENV--
NEEDS=mysql postgres
--FILE--
<?php

use DistLock\Harness\{Expect, Peer, SessionLocks};

require __DIR__ . '/../support/bootstrap.php';

foreach (SessionLocks::each() as $sql) {
    $backend = $sql->backend;
    $peers = [new Peer(), new Peer(), new Peer()];
    foreach ($peers as $peer) {
        $peer->begin(function () use ($backend) {
            $lock = $backend->lock('key');
            // A session that kept the lock would take it twice and release it once.
            for ($timeouts = $rounds = 0; $timeouts < 60 && $rounds < 400; $rounds++) {
                if ($lock->lock(mt_rand(500, 3000) / 1e6)) {
                    usleep(mt_rand(500, 6000));
                    Expect::true($lock->unlock());
                } else {
                    $timeouts++;
                }
            }
            return $timeouts;
        });
    }
    Expect::between(30, 180, array_sum(array_map(fn ($peer) => $peer->result(), $peers)), 'timeouts');
    $lock = $backend->lock('key');
    Expect::true($lock->tryLock(), $sql->name);
    $lock->unlock();
}
echo "done\n";
?>
--EXPECT--
done
