<?php

declare(strict_types=1);

namespace DistLock\Harness;

/**
 * A process that runs a recipe of docs/recipes.md as it is printed.
 *
 * Each function of the application reports its call to the test, and blocks until the test answers it.
 */
final class Recipe
{
    private const FUNCTIONS = [
        'addToOrder', 'buildReport', 'callPartner', 'charge', 'findCharge', 'logWarning', 'pendingMigrations',
        'runMigration', 'sendNextBatch',
    ];

    public readonly Peer $peer;

    /**
     * @param array<string, mixed> $variables those that the recipe reads
     * @param ?Database $database what its $pdo is connected to
     */
    public function __construct(string $heading, Backend $backend, array $variables = [], ?Database $database = null)
    {
        $code = self::printed('Recipes') . self::printed($heading);
        $functions = self::FUNCTIONS;
        $autoloader = __DIR__ . '/../../../php/autoload.php';
        $this->peer = new Peer(environment: ['LOCK_URL' => $backend->url()]);
        $this->peer->begin(function (PeerContext $test) use ($code, $functions, $autoloader, $variables, $database) {
            require $autoloader;
            $GLOBALS['test'] = $test;
            foreach ($functions as $name) {
                eval("function $name(...\$arguments) {
                    \$GLOBALS['test']->tell([__FUNCTION__, ...array_filter(\$arguments, 'is_scalar')]);
                    return \$GLOBALS['test']->hear();
                }");
            }
            extract($variables);
            $pdo = $database?->pdo();
            eval($code);
            return $receipt ?? $report ?? $reply ?? null;
        });
    }

    /** The first block of code under a heading. */
    public static function printed(string $heading): string
    {
        $page = file_get_contents(__DIR__ . '/../../../docs/recipes.md');
        return preg_match("/^#+ $heading\n(?:(?!^#).)*?^```\\w+\n(.*?)^```/ms", $page, $found)
            ? $found[1]
            : throw new \LogicException("There is no recipe '$heading'");
    }

    /** Returns once the recipe is inside this call, and fails if it does anything else. */
    public function calls(string $function, mixed ...$arguments): self
    {
        Expect::same([$function, ...$arguments], $this->peer->hear());
        return $this;
    }

    /** Lets the call return. */
    public function answer(mixed $value = null): self
    {
        $this->peer->tell($value);
        return $this;
    }

    /** Returns once the recipe waits for a lock, and fails if it calls a function or ends instead. */
    public function waits(): self
    {
        $this->peer->awaitWait();
        return $this;
    }

    /** What the recipe has assigned, or what it has thrown. It fails if the recipe calls a function instead. */
    public function result(): mixed
    {
        return $this->peer->result();
    }

    /**
     * Removes the recipe that is the next to call a function or to end, and returns it.
     *
     * @param array<self> $waiting
     */
    public static function next(array &$waiting): self
    {
        $hasMoved = fn (self $recipe) => !$recipe->peer->staysBusy(0);
        $key = array_key_first(Clock::until(fn () => array_filter($waiting, $hasMoved), 'a waiter to get the lock'));
        $next = $waiting[$key];
        unset($waiting[$key]);
        return $next;
    }
}
