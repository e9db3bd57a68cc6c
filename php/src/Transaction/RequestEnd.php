<?php

declare(strict_types=1);

namespace DistLock\Transaction;

/**
 * Runs a callback when the request ends, however it ends.
 *
 * A fatal error skips destructors, and one shutdown function that exits or fails skips the rest. PHP closes streams
 * in every case, so this class is a stream wrapper.
 *
 * @internal
 */
final class RequestEnd
{
    private const SCHEME = 'distlock-request-end';

    /** Freed for the callbacks, since the request may have died for lack of memory. */
    private const RESERVED_BYTES = 256 * 1024;

    /** @var resource|null set by PHP */
    public mixed $context = null;

    /** @var resource|false|null */
    private static mixed $stream = null;

    private static string $reserve = '';

    /** @var array<int, \Closure(): void> */
    private static array $callbacks = [];

    /** @param \Closure(): void $callback its classes must be loaded, since the autoloaders are gone by then */
    public static function schedule(\Closure $callback): self
    {
        if (self::$stream === null) {
            stream_wrapper_register(self::SCHEME, self::class);
            self::$stream = fopen(self::SCHEME . '://', 'r');
            self::$reserve = str_repeat(' ', self::RESERVED_BYTES);
        }
        $handle = new self();
        self::$callbacks[spl_object_id($handle)] = $callback;
        return $handle;
    }

    public function cancel(): void
    {
        unset(self::$callbacks[spl_object_id($this)]);
    }

    // phpcs:ignore PSR1.Methods.CamelCapsMethodName -- named by PHP
    public function stream_open(): bool
    {
        return true;
    }

    // phpcs:ignore PSR1.Methods.CamelCapsMethodName -- named by PHP
    public function stream_close(): void
    {
        self::$reserve = '';
        foreach (self::$callbacks as $callback) {
            $callback();
        }
    }
}
