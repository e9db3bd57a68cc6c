<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** Undoes set-up when this process ends, last in first out. A forked child undoes only its own. */
final class Cleanup
{
    private static ?self $instance = null;

    /** @var list<array{int, callable}> process id and task */
    private array $tasks = [];

    public static function add(callable $task): void
    {
        self::$instance ??= new self();
        self::$instance->tasks[] = [getmypid(), $task];
    }

    private function __construct()
    {
        // A fatal error skips destructors.
        register_shutdown_function(function (): void {
            if ((error_get_last()['type'] ?? 0) & (E_ERROR | E_COMPILE_ERROR | E_USER_ERROR | E_PARSE)) {
                $this->run();
            }
        });
    }

    /** Runs after global variables are gone, so locks in them are released while their servers are up. */
    public function __destruct()
    {
        $this->run();
    }

    private function run(): void
    {
        while ([$pid, $task] = array_pop($this->tasks)) {
            if ($pid === getmypid()) {
                $task();
            }
        }
    }
}
