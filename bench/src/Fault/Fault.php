<?php

declare(strict_types=1);

namespace DistLock\Bench\Fault;

use DistLock\Bench\{Child, Deployment};
use DistLock\Bench\Contender\Catalog;
use DistLock\Harness\{Clock, TempDir};

final class Fault
{
    /** They differ from another contender only in speed. */
    private const LEFT_OUT = ['laravel-1ms', 'bare-fanout'];

    /**
     * @param \Closure(Story): string $story tells what happened
     * @param ?\Closure(\DistLock\Harness\Server): mixed $harm is done to a majority of the nodes
     */
    public function __construct(private readonly \Closure $story, private readonly ?\Closure $harm = null)
    {
    }

    /** @return array<string, string> as playOn(); a fault that harms servers starts its own */
    public function play(Deployment $shared): array
    {
        return $this->playOn($this->harm ? Deployment::start($shared->backend) : $shared);
    }

    /**
     * Plays it for all contenders at once.
     *
     * @return array<string, string> by contender
     */
    public function playOn(Deployment $deployment): array
    {
        $notes = TempDir::create();
        $stories = array_map(
            fn (\Closure $contender): Child
                => new Child(fn (): string => $this->tell(new Story($deployment, $contender, $notes))),
            array_diff_key(Catalog::of($deployment), array_flip(self::LEFT_OUT)),
        );
        if ($this->harm) {
            Clock::until(fn (): bool => count(glob("$notes/*.ready")) === count($stories), 'the stories to be ready');
            array_map($this->harm, array_slice($deployment->servers, 0, intdiv(count($deployment->servers), 2) + 1));
            touch("$notes/struck");
        }
        return array_map(fn (Child $story): string => $story->join(), $stories);
    }

    /** A contender that fails before the fault spoils only its own story. */
    private function tell(Story $story): string
    {
        try {
            return ($this->story)($story);
        } catch (\RuntimeException $error) {
            $story->note('ready');
            return "not played: {$error->getMessage()}";
        }
    }
}
