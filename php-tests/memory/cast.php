<?php

// What the interrupted programs work with. Each misdeed of the unwinding is printed.

declare(strict_types=1);

// phpcs:disable PSR1.Classes.ClassDeclaration

final class Aborted extends Exception
{
}

/** Must be destructed exactly once. It has no constructor, since PHP does not destruct where one fails. */
class Item
{
    public static int $made = 0;
    public static int $destructed = 0;
    public static mixed $shelf = null;

    public int $number = 0;
    public mixed $value = null;
    public array $list = [];

    public static function make(mixed $value = null): static
    {
        $item = new static();
        $item->number = ++self::$made;
        $item->value = $value;
        return $item;
    }

    public static function __callStatic(string $name, array $arguments): int
    {
        return count($arguments);
    }

    public function self(): static
    {
        return $this;
    }

    public function __call(string $name, array $arguments): string
    {
        return strtoupper($name) . count($arguments);
    }

    public function __get(string $name): string
    {
        return strrev($name);
    }

    public function __invoke(mixed ...$arguments): array
    {
        return $arguments;
    }

    public function __toString(): string
    {
        return str_repeat('i', 3);
    }

    public function __destruct()
    {
        self::$destructed += abs($this->number) > 0 ? 1 : 0;
    }
}

final class SlowToDestruct extends Item
{
    public function __destruct()
    {
        usleep(5000);
        parent::__destruct();
    }
}

final class Pair
{
    public function __construct(public mixed $left, public mixed $right = [])
    {
    }
}

/** Stands for one pass through a `try`. Its `finally` must run once and to its end, if the `try` was entered. */
final class Pass
{
    public bool $isEntered = false;
    public int $begun = 0;
    public int $ended = 0;

    public function cleanUp(int $microseconds = 0): void
    {
        $this->begun++;
        $microseconds ? usleep($microseconds) : strrev('clean');
        $this->ended++;
    }

    public function __destruct()
    {
        if ($this->begun > 1 || $this->ended !== $this->begun || ($this->isEntered && !$this->begun)) {
            echo "a finally block began $this->begun times and ended $this->ended times\n";
        }
    }
}
