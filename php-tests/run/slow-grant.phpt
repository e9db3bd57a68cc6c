--TEST--
The end of --max-hold is not reported as a loss when the server was slow to grant the lock
--ENV--
NEEDS=pcntl
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, SupervisedRun as Run};

require __DIR__ . '/../support/bootstrap.php';

$slow = Backend::start('redis')->proxied();
$slow->eachProxy(fn ($proxy) => $proxy->delay(0.4));
$run = new Run($slow->withOptions('timeout=60'), 'key', Run::LASTING, ['--max-hold', Clock::scaled(8)]);
$run->pid();
Expect::same([76, ''], $run->finish());
Expect::contains('reached its --max-hold; ended the command', $run->errors());
echo "done\n";
?>
--EXPECT--
done
