<?php

declare(strict_types=1);

namespace DistLock\Transaction;

/**
 * Stands in for Laravel's transaction manager during a commit. Laravel tells its manager first, which then runs the
 * afterCommit callbacks. Those may dispatch a job that needs the same lock, so it must be free by then.
 *
 * @internal
 */
final class LaravelCommitObserver
{
    /** @param \Closure(): void $onCommit */
    public function __construct(private readonly ?object $manager, private readonly \Closure $onCommit)
    {
    }

    /** @param list<mixed> $arguments */
    public function __call(string $method, array $arguments): mixed
    {
        if ($method === 'commit') {
            ($this->onCommit)();
        }
        $forward = [$this->manager, $method];
        return is_callable($forward) ? $forward(...$arguments) : null;
    }
}
