<?php

declare(strict_types=1);

namespace DistLock\Support;

/**
 * Keeps a value, such as a URL with a password, out of dumps and traces.
 *
 * @internal
 * @template T
 */
final class Secret
{
    /** @var \WeakMap<self, mixed> */
    private static \WeakMap $values;

    /** @param T $value */
    public function __construct(#[\SensitiveParameter] mixed $value)
    {
        self::$values ??= new \WeakMap();
        self::$values[$this] = $value;
    }

    /** @return T */
    public function reveal(): mixed
    {
        return self::$values[$this];
    }

    public function __serialize(): never
    {
        throw new \LogicException('The settings of a lock server cannot be serialized, as they may hold a password');
    }
}
