<?php

declare(strict_types=1);

namespace DistLock\Testing;

/**
 * The extension's rules for what once() may store. Each refusal is a DomainException with the reason.
 *
 * @internal
 */
final class FakeResult
{
    private const MAX_BYTES = 512 * 1024;

    /** @param list<string> $classes */
    public static function encode(mixed $value, array $classes): string
    {
        try {
            $text = serialize($value);
        } catch (\Throwable $refusal) {
            throw new \DomainException($refusal->getMessage());
        }
        if (self::hasResource($value, strlen($text))) {
            throw new \DomainException('it contains a resource');
        }
        self::checkClasses($text, $classes);
        if (strlen($text) > self::MAX_BYTES) {
            throw new \DomainException(sprintf('it has %d bytes, and the limit is 512 KiB', strlen($text)));
        }
        return $text;
    }

    /** @param list<string> $classes */
    public static function decode(string $text, array $classes): mixed
    {
        self::checkClasses($text, $classes);
        return unserialize($text);
    }

    /** An array may contain itself, so at most $limit values are looked at. */
    private static function hasResource(mixed $value, int $limit): bool
    {
        for ($values = [$value], $at = 0; $at < min($limit, count($values)); $at++) {
            if (str_starts_with(get_debug_type($values[$at]), 'resource ')) {
                return true;
            }
            if (is_array($values[$at]) && count($values) < $limit) {
                array_push($values, ...array_values($values[$at]));
            }
        }
        return false;
    }

    /** @param list<string> $classes */
    private static function checkClasses(string $text, array $classes): void
    {
        $allowed = array_map(static fn (string $class): string => strtolower(ltrim($class, '\\')), $classes);
        $found = [];
        for ($at = 0; preg_match('/([sOCE]):(\d+):"/', $text, $found, offset: $at) === 1;) {
            $at = (int) strpos($text, $found[0], $at) + strlen($found[0]);
            $class = explode(':', substr($text, $at, (int) $found[2]))[0];
            $at += (int) $found[2];
            if ($found[1] === 'C') {
                throw new \DomainException('it has an object that implements Serializable without __serialize()');
            }
            if ($found[1] !== 's' && !in_array(strtolower($class), $allowed, true)) {
                throw new \DomainException("it has an object of the class \"$class\", which is not in \$classes");
            }
        }
    }
}
