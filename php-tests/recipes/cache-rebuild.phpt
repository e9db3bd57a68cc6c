--TEST--
The recipe for a cache builds once for all who ask, and again after forget()
--FILE--
<?php

use DistLock\Harness\{Backend, Expect, Recipe};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redis');
$request = fn () => new Recipe('Cache rebuild', $backend);

$builder = $request()->calls('buildReport');
$requests = [$builder, $request()->waits(), $request()->waits()];
$builder->answer(['total' => 1]);
foreach ($requests as $each) {
    Expect::same(['total' => 1], $each->result());
}
Expect::same(['total' => 1], $request()->result());

Expect::true($backend->lock('report')->forget());
Expect::same(['total' => 2], $request()->calls('buildReport')->answer(['total' => 2])->result());
echo "done\n";
?>
--EXPECT--
done
