<?php

declare(strict_types=1);

namespace DistLock\Harness;

/**
 * A closure that can be serialized and run in another process: its source, its file's imports and
 * copies of the variables that it captured. It cannot use $this, self or its file's functions.
 */
final class PortableClosure
{
    private readonly string $code;

    /** @var array<string, mixed> */
    private readonly array $variables;

    public function __construct(\Closure $closure)
    {
        $function = new \ReflectionFunction($closure);
        $file = file_get_contents($function->getFileName());
        preg_match_all('/^(?:namespace|use) [^;(]+;/m', $file, $imports);
        $source = self::source(\PhpToken::tokenize($file), $function->getStartLine());
        // The padding keeps line numbers in errors true.
        $this->code = 'declare(strict_types=1);' . strtr(implode($imports[0]), "\n", ' ')
            . str_repeat("\n", $function->getStartLine() - 1) . "return $source;";
        $this->variables = array_map(
            fn (mixed $value) => $value instanceof \Closure ? new self($value) : $value,
            $function->getClosureUsedVariables(),
        );
    }

    public function __invoke(mixed ...$arguments): mixed
    {
        $compile = static function (): \Closure {
            extract(func_get_arg(1));
            return eval(func_get_arg(0));
        };
        return $compile($this->code, $this->variables)(...$arguments);
    }

    /** @param list<\PhpToken> $tokens */
    private static function source(array $tokens, int $line): string
    {
        $isStart = fn (\PhpToken $token) => $token->line === $line && $token->is([T_FN, T_FUNCTION]);
        $starts = array_keys(array_filter($tokens, $isStart));
        if (count($starts) !== 1) {
            throw new \LogicException("A closure for another process must be the only one that starts on line $line");
        }
        $source = '';
        $depth = 0;
        foreach (array_slice($tokens, $starts[0]) as $token) {
            $isText = $token->is([T_ENCAPSED_AND_WHITESPACE, T_INLINE_HTML]);
            $depth += $isText ? 0 : (int) $token->is(['(', '[', '{', '${', '#[']) - (int) $token->is([')', ']', '}']);
            if ($depth < 0 || ($depth === 0 && !$isText && $token->is([',', ';']))) {
                break;
            }
            $source .= $token->text;
        }
        return $source;
    }
}
