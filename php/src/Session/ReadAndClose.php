<?php

declare(strict_types=1);

namespace DistLock\Session;

/**
 * PHP tells a handler nothing of the option read_and_close, but the call of session_start() is still on the stack.
 *
 * @internal
 */
final class ReadAndClose
{
    public static function isRequested(): bool
    {
        /** @var list<array{function: string, class?: string, args?: list<mixed>}> $frames */
        $frames = debug_backtrace(0);
        foreach ($frames as $frame) {
            if ($frame['function'] === 'session_start' && !isset($frame['class'])) {
                $options = $frame['args'][0] ?? null;
                // Versions of PHP differ on other values, and a wrong "no" only means a wait.
                return is_array($options) && in_array($options['read_and_close'] ?? false, [true, 1, '1'], true);
            }
        }
        return false;
    }
}
