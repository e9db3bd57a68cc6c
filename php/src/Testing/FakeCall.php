<?php

declare(strict_types=1);

namespace DistLock\Testing;

use DistLock\LockException;

/**
 * How the program made the running call. The extension asks PHP's engine, which a class in PHP cannot.
 *
 * @internal
 */
final class FakeCall
{
    /** What may stand between the start of a statement and the method's name, outside any brackets. */
    private const CHAIN = [
        T_VARIABLE, T_STRING, T_NAME_QUALIFIED, T_NAME_FULLY_QUALIFIED, T_STATIC, T_NEW,
        T_OBJECT_OPERATOR, T_NULLSAFE_OBJECT_OPERATOR, T_DOUBLE_COLON, '@',
    ];

    /** Whether the call into the fake is a statement of its own, as in `$lock->lock(2);`. */
    public static function discardsResult(): bool
    {
        /** @var list<array{function: string, file?: string, line?: int}> $frames */
        $frames = debug_backtrace(DEBUG_BACKTRACE_IGNORE_ARGS);
        foreach ($frames as $frame) {
            $file = $frame['file'] ?? '';
            if (dirname($file) !== __DIR__) {
                return extension_loaded('tokenizer') && is_file($file)
                    && self::isStatement($file, $frame['line'] ?? 0, $frame['function']);
            }
        }
        return false;
    }

    /** Call it straight from the public method, with $this. */
    public static function isTemporary(object $lock): bool
    {
        ob_start();
        debug_zval_dump($lock);
        // One reference each: the method's $this, the parameter above, and the argument of the dump.
        return preg_match('/^.* refcount\(3\)/', (string) ob_get_clean()) === 1;
    }

    public static function temporary(): LockException
    {
        return new LockException(
            'This lock protects nothing: it is a temporary object, and is released as soon as this call returns.'
            . ' Keep it in a variable, or use synchronized()',
        );
    }

    /**
     * @template T
     * @param T $returned
     * @return T
     */
    public static function refuseGenerator(mixed $returned): mixed
    {
        if ($returned instanceof \Generator) {
            throw new LockException(
                'The work returned a generator, which would run after the lock is released.'
                . ' Iterate over it inside the work',
            );
        }
        return $returned;
    }

    /** PHP names only the line, so every call of the method on that line must be a statement. */
    private static function isStatement(string $file, int $line, string $method): bool
    {
        $all = \PhpToken::tokenize((string) file_get_contents($file));
        $tokens = array_values(array_filter($all, static fn (\PhpToken $token): bool => !$token->isIgnorable()));
        $verdicts = [];
        foreach ($tokens as $at => $token) {
            if (strcasecmp($token->text, $method) !== 0 || !self::is($tokens, $at + 1, ['('])) {
                continue;
            }
            $end = self::otherBracket($tokens, $at + 1, 1);
            if ($token->line <= $line && $line <= ($tokens[$end]->line ?? 0)) {
                $verdicts[] = self::is($tokens, $end + 1, [';']) && self::beginsStatement($tokens, $at);
            }
        }
        return $verdicts !== [] && !in_array(false, $verdicts, true);
    }

    /** @param list<\PhpToken> $tokens */
    private static function beginsStatement(array $tokens, int $at): bool
    {
        // @mago-expect analysis:less-specific-nested-argument-type (the T_ constants are integers)
        while (self::is($tokens, $at, [...self::CHAIN, ')', ']'])) {
            $at = self::otherBracket($tokens, $at, -1) - 1;
        }
        return $at < 0 || self::is($tokens, $at, [';', '{', '}', T_IF, T_ELSEIF, T_ELSE, T_FOR, T_FOREACH, T_WHILE]);
    }

    /**
     * The position of the bracket that matches the one at $at, or $at itself if that is no bracket.
     *
     * @param list<\PhpToken> $tokens
     */
    private static function otherBracket(array $tokens, int $at, int $step): int
    {
        for ($depth = 0; isset($tokens[$at]); $at += $step) {
            $depth += (int) self::is($tokens, $at, ['(', '[', T_ATTRIBUTE]) - (int) self::is($tokens, $at, [')', ']']);
            if ($depth === 0) {
                break;
            }
        }
        return $at;
    }

    /**
     * @param list<\PhpToken> $tokens
     * @param list<int|string> $kinds
     */
    private static function is(array $tokens, int $at, array $kinds): bool
    {
        return ($tokens[$at] ?? null)?->is($kinds) === true;
    }
}
