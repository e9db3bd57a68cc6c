--TEST--
The demo oversells without a lock and sells exactly the stock with one
--ENV--
NEEDS=pcntl
--FILE--
<?php

use DistLock\Harness\{Backend, Expect, Php, Process};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start();
$demo = __DIR__ . '/../../examples/demo/sell-stock.php';

[$status, $output] = Process::run([...Php::command(), $demo, ...$backend->urls]);
Expect::matches('/^Without a lock: .* \d+ oversold/m', $output);
Expect::matches("/^With {$backend->lockClass()}: +sold 100 of 100, exactly right/m", $output);
Expect::same(0, $status);
echo "done\n";
?>
--EXPECT--
done
