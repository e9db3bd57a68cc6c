--TEST--
The stubs declare exactly what the extension does
--FILE--
<?php

use DistLock\Harness\{Expect, Php, Process};

require __DIR__ . '/../support/bootstrap.php';

$describe = __DIR__ . '/describe-api.php';
[$status, $real] = Process::run([...Php::command(['distlock.global_names' => '0']), $describe]);
Expect::same(0, $status, $real);
$bare = [PHP_BINARY, '-n', '-d', 'distlock.global_names=0'];
[$status, $stubbed] = Process::run([...$bare, $describe, __DIR__ . '/../../stubs/distlock.php']);
Expect::same(0, $status, $stubbed);

Expect::contains('public DistLock\Lock::lock(?float $wait = NULL): bool, 0 required', $real);
[$real, $stubbed] = [explode("\n", $real), explode("\n", $stubbed)];
Expect::same([], array_diff($real, $stubbed), 'only in the extension');
Expect::same([], array_diff($stubbed, $real), 'only in the stubs');
echo "done\n";
?>
--EXPECT--
done
