--TEST--
Without the extension, whatever needs it says so and nothing seems to work
--FILE--
<?php

use DistLock\Harness\{Expect, Process};

require __DIR__ . '/../support/bootstrap.php';

[$status, $output] = Process::run([PHP_BINARY, '-n', __DIR__ . '/call-the-stubs.php']);
Expect::same(0, $status, $output);
echo $output;
?>
--EXPECT--
DistLock\Holder::__construct
DistLock\Lock::__serialize
DistLock\Lock::__unserialize
DistLock\LostException::getResult
DistLock\LostException::setResult
DistLock\MultiLock::__serialize
DistLock\MultiLock::__unserialize
DistLock\Scope::__construct
DistLock\Scope::close
DistLock\UnstoredResultException::getResult
DistLock\UnstoredResultException::setResult
DistLock\closeIdleConnections
DistLock\endTask
DistLock\listen
DistLock\suspendWith
