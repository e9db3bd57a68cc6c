--TEST--
The fake's locks override every method of the extension's, and take every option
--FILE--
<?php

use DistLock\Harness\Expect;
use DistLock\Testing\{FakeLock, FakeMultiLock, FakeOptions};

require __DIR__ . '/../support/bootstrap.php';
require __DIR__ . '/../../php/autoload.php';

$inherited = fn (string $class) => array_column(
    array_filter((new ReflectionClass($class))->getMethods(), fn ($method) => $method->class !== $class),
    'name',
);
Expect::same(['for', '__serialize', '__unserialize'], $inherited(FakeLock::class));
Expect::same(['__serialize', '__unserialize'], $inherited(FakeMultiLock::class));

$parameters = fn (string $class) => array_map(
    fn ($parameter) => "{$parameter->getType()} $parameter->name",
    (new ReflectionMethod($class, '__construct'))->getParameters(),
);
$lacking = array_diff($parameters(MysqlLock::class), $parameters(FakeOptions::class));
Expect::same(['?string server'], array_values($lacking));
echo "done\n";
?>
--EXPECT--
done
