--TEST--
The webhook recipe charges once, also if a worker is killed before or after its charge
--ENV--
NEEDS=postgres
--FILE--
<?php

use DistLock\Harness\{Backend, Expect, Recipe};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('postgres');
$deliver = fn (int $id, string $body = '{}') => new Recipe('Webhook', $backend, ['id' => $id, 'body' => $body]);

$first = $deliver(1)->calls('charge', 1);
$deliveries = [$first, $deliver(1)->waits(), $deliver(1)->waits()];
$first->answer('receipt 1');
foreach ($deliveries as $delivery) {
    Expect::same('receipt 1', $delivery->result());
}
Expect::same('receipt 1', $deliver(1)->result());
Expect::throws(DistLock\ConflictException::class, $deliver(1, 'another body')->result(...));

$deliver(2)->calls('charge', 2)->peer->process->kill();
Expect::same('receipt 2', $deliver(2)->calls('findCharge', 2)->answer('receipt 2')->result());
Expect::same('receipt 2', $deliver(2)->result());

$deliver(3)->calls('charge', 3)->peer->process->kill();
$retry = $deliver(3)->calls('findCharge', 3)->answer(null);
Expect::same('receipt 3', $retry->calls('charge', 3)->answer('receipt 3')->result());
echo "done\n";
?>
--EXPECT--
done
