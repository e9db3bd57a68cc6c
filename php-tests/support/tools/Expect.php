<?php

declare(strict_types=1);

namespace DistLock\Harness;

use DistLock\{BackendException, Lock, LostException};

/** Assertions. They are silent when they hold; $what says which case failed. */
final class Expect
{
    public static function same(mixed $expected, mixed $actual, string $what = ''): void
    {
        self::check($expected === $actual, self::show($expected), $actual, $what);
    }

    public static function different(mixed $unwanted, mixed $actual, string $what = ''): void
    {
        self::check($unwanted !== $actual, 'anything else', $actual, $what);
    }

    public static function true(mixed $actual, string $what = ''): void
    {
        self::same(true, $actual, $what);
    }

    public static function false(mixed $actual, string $what = ''): void
    {
        self::same(false, $actual, $what);
    }

    /** A short wait runs out. On a busy machine the login may outlast it; that goes on, so it waits again. */
    public static function busy(Lock $lock, string $what = ''): void
    {
        Clock::until(function () use ($lock, $what): bool {
            try {
                self::false($lock->lock(0.01), $what);
                return true;
            } catch (BackendException $error) {
                return preg_match('/timed out after \S+ s connecting/', $error->getMessage()) ? false : throw $error;
            }
        }, 'the login');
    }

    /** The lock is lost, and unlock() is the first to say so. */
    public static function lost(object $lock, string $what = ''): void
    {
        self::throws(LostException::class, fn () => $lock->unlock(), 'was lost', $what);
    }

    /** Both bounds are allowed. */
    public static function between(float $low, float $high, mixed $actual, string $what = ''): void
    {
        $isNumber = is_int($actual) || is_float($actual);
        self::check($isNumber && $low <= $actual && $actual <= $high, "$low to $high", $actual, $what);
    }

    public static function contains(string $part, string $text, string $what = ''): void
    {
        self::check(str_contains($text, $part), 'text with ' . self::show($part), $text, $what);
    }

    public static function lacks(string $part, string $text, string $what = ''): void
    {
        self::check(!str_contains($text, $part), 'text without ' . self::show($part), $text, $what);
    }

    public static function matches(string $pattern, string $text, string $what = ''): void
    {
        self::check(preg_match($pattern, $text) === 1, "a match for $pattern", $text, $what);
    }

    /**
     * @template T of \Throwable
     * @param class-string<T> $class
     * @param string $mentioning part of the message
     * @return T
     */
    public static function throws(string $class, callable $work, string $mentioning = '', string $what = ''): \Throwable
    {
        try {
            $outcome = $work();
        } catch (\AssertionError $failure) {
            throw $failure;
        } catch (\Throwable $outcome) {
            if ($outcome instanceof $class) {
                self::contains($mentioning, $outcome->getMessage(), $what);
                return $outcome;
            }
        }
        self::fail("$class to be thrown", $outcome, $what);
    }

    /** $work must raise exactly one warning, which is returned. */
    public static function warns(callable $work, string $mentioning = '', string $what = ''): string
    {
        $warnings = [];
        set_error_handler(function (int $level, string $message) use (&$warnings): bool {
            $warnings[] = $message;
            return true;
        }, E_WARNING | E_USER_WARNING);
        try {
            $work();
        } finally {
            restore_error_handler();
        }
        self::check(count($warnings) === 1, 'one warning', $warnings, $what);
        self::contains($mentioning, $warnings[0], $what);
        return $warnings[0];
    }

    private static function check(bool $holds, string $expected, mixed $actual, string $what): void
    {
        if (!$holds) {
            self::fail($expected, $actual, $what);
        }
    }

    private static function fail(string $expected, mixed $actual, string $what): never
    {
        throw new \AssertionError(($what === '' ? '' : "$what: ") . "expected $expected, got " . self::show($actual));
    }

    private static function show(mixed $value): string
    {
        return match (true) {
            $value instanceof \Throwable => $value::class . ': ' . $value->getMessage(),
            is_object($value) => $value::class,
            default => addcslashes(var_export($value, true), "\0..\10\177..\377"),
        };
    }
}
