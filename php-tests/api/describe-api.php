<?php

// Prints every declaration of the extension, or of the stubs in the file given, one to a line.

declare(strict_types=1);

if (isset($argv[1])) {
    $before = get_declared_classes();
    require $argv[1];
    $classes = array_map(fn ($name) => new ReflectionClass($name), array_diff(get_declared_classes(), $before));
    $functions = array_map(fn ($name) => new ReflectionFunction($name), get_defined_functions()['user']);
} else {
    $classes = (new ReflectionExtension('distlock'))->getClasses();
    $functions = (new ReflectionExtension('distlock'))->getFunctions();
}

$modifiers = fn (Reflector $member): string => implode(' ', Reflection::getModifierNames($member->getModifiers()));
$parameter = fn (ReflectionParameter $parameter): string =>
    implode(array_map(fn ($attribute) => "#[{$attribute->getName()}] ", $parameter->getAttributes()))
    . $parameter->getType() . ($parameter->isVariadic() ? ' ...$' : ' $') . $parameter->name
    . ($parameter->isDefaultValueAvailable() ? ' = ' . var_export($parameter->getDefaultValue(), true) : '');
$signature = fn (ReflectionFunctionAbstract $function): string =>
    "$function->name(" . implode(', ', array_map($parameter, $function->getParameters())) . ')'
    . ': ' . ($function->getReturnType())
    . ", {$function->getNumberOfRequiredParameters()} required";

$lines = array_map($signature, $functions);
foreach ($classes as $class) {
    $isOwn = fn (Reflector $member): bool => $member->class === $class->name;
    $lines[] = "{$modifiers($class)} class $class->name extends " . get_parent_class($class->name);
    foreach (array_filter($class->getMethods(), $isOwn) as $method) {
        $lines[] = "{$modifiers($method)} $class->name::{$signature($method)}";
    }
    foreach (array_filter($class->getProperties(), $isOwn) as $property) {
        $lines[] = "{$modifiers($property)} {$property->getType()} $class->name::\$$property->name";
    }
}
echo implode("\n", $lines);
