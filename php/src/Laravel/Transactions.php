<?php

declare(strict_types=1);

namespace DistLock\Laravel;

use DistLock\LockException;
use DistLock\LostException;
use Illuminate\Container\Container;
use Illuminate\Contracts\Debug\ExceptionHandler;
use Illuminate\Contracts\Events\Dispatcher;
use Illuminate\Database\Connection;
use Illuminate\Database\Events\TransactionBeginning;
use Illuminate\Database\Events\TransactionCommitted;
use Illuminate\Database\Events\TransactionRolledBack;
use Illuminate\Queue\Events\Looping;

/**
 * Makes a lock of the database cache share the fate of the transaction that took it, as Laravel's own row does.
 *
 * A failed commit and a lost connection raise no event. So a commit is what must be seen, and a hold whose
 * transaction has ended in any other way is released.
 *
 * @internal
 */
final class Transactions
{
    /** @var array<int, UncommittedHold> */
    private static array $holds = [];

    public static function subscribe(Dispatcher $events): void
    {
        $events->listen(TransactionBeginning::class, self::began(...));
        $events->listen(
            TransactionCommitted::class,
            static fn (TransactionCommitted $event) => self::committed($event->connection),
        );
        $events->listen([TransactionRolledBack::class, Looping::class], self::releaseRolledBack(...));
        JobTimeout::listen($events, static fn () => self::release(self::$holds));
    }

    public static function add(UncommittedHold $hold): void
    {
        self::$holds[spl_object_id($hold)] = $hold;
    }

    public static function find(string $id): ?UncommittedHold
    {
        $found = array_filter(self::$holds, fn (UncommittedHold $hold): bool => $hold->id === $id);
        return array_pop($found);
    }

    public static function forget(UncommittedHold $hold): void
    {
        unset(self::$holds[spl_object_id($hold)]);
    }

    public static function releaseRolledBack(): void
    {
        if (self::$holds === []) {
            return;
        }
        self::release(array_filter(
            self::$holds,
            fn (UncommittedHold $hold): bool => $hold->level > $hold->connection->transactionLevel(),
        ));
    }

    /** Puts the holds out of the reach of a Scope. A rollback still releases them. */
    public static function detachAll(): void
    {
        foreach (self::$holds as $hold) {
            self::attempt($hold->detach(...));
        }
    }

    private static function began(TransactionBeginning $event): void
    {
        $connection = $event->connection;
        self::release(self::from($connection, $connection->transactionLevel()));
        // The application's own callbacks run before the event of a commit, and may throw or begin a transaction.
        // This one is the first. Under RefreshDatabase it runs while the test's own transaction is still open.
        try {
            $connection->afterCommit(static function () use ($connection): void {
                if ($connection->transactionLevel() === 0) {
                    self::committed($connection);
                }
            });
        } catch (\RuntimeException) {
            // A connection without a transaction manager runs no callbacks, so the event is enough.
            return;
        }
    }

    private static function committed(Connection $connection): void
    {
        $level = $connection->transactionLevel();
        foreach (self::from($connection, $level + 1) as $hold) {
            $hold->level = $level;
            if ($level === 0) {
                self::forget($hold);
                self::attempt($hold->detach(...));
            }
        }
    }

    /** @return array<int, UncommittedHold> those of this level and deeper ones */
    private static function from(Connection $connection, int $level): array
    {
        return array_filter(
            self::$holds,
            fn (UncommittedHold $hold): bool => $hold->connection === $connection && $hold->level >= $level,
        );
    }

    /** @param array<int, UncommittedHold> $holds */
    private static function release(array $holds): void
    {
        foreach ($holds as $hold) {
            self::forget($hold);
            self::attempt($hold->release(...));
        }
    }

    /**
     * An exception from here would hide why a transaction failed, or make one that has committed look failed.
     *
     * @param \Closure(): mixed $step
     */
    private static function attempt(\Closure $step): void
    {
        try {
            $step();
        } catch (LostException) {
            // It has expired, or a worker has run the job and released it.
            return;
        } catch (LockException $failure) {
            $app = Container::getInstance();
            /** @var ExceptionHandler $handler */
            $handler = $app->bound(ExceptionHandler::class) ? $app->make(ExceptionHandler::class) : throw $failure;
            $handler->report($failure);
        }
    }
}
