<?php

// Calls everything that the stubs declare, and prints what does not throw MissingExtensionException.

declare(strict_types=1);

$before = get_declared_classes();
require __DIR__ . '/../../php/autoload.php';

$calls = [];
foreach (array_diff(get_declared_classes(), $before) as $name) {
    $class = new ReflectionClass($name);
    $object = ($class->isAbstract() ? new ReflectionClass(RedisLock::class) : $class)->newInstanceWithoutConstructor();
    foreach ($class->getMethods(ReflectionMethod::IS_PUBLIC) as $method) {
        $calls += $method->class === $name ? ["$name::$method->name" => $method->getClosure($object)] : [];
    }
}
foreach (get_defined_functions()['user'] as $name) {
    $calls[(new ReflectionFunction($name))->name] = $name(...);
}
ksort($calls);

$byType = ['array' => [], 'float' => 1.0];
$argument = fn (ReflectionParameter $parameter) => $byType["{$parameter->getType()}"] ?? 'time';
foreach ($calls as $name => $call) {
    $function = new ReflectionFunction($call);
    $required = array_slice($function->getParameters(), 0, $function->getNumberOfRequiredParameters());
    try {
        $call(...array_map($argument, $required));
    } catch (DistLock\MissingExtensionException) {
        continue;
    } catch (DistLock\LockException) {
    }
    echo "$name\n";
}
