<?php

/**
 * The API of the distlock extension, for editors and static analysis. Where the extension is missing, bootstrap.php
 * loads this file, so that the types exist. Whatever needs the extension must then throw, and never seem to work.
 */

declare(strict_types=1);

namespace DistLock {
    /**
     * A lock on one key. The object is the owner: it counts its entries, excludes every other object, and
     * releases when it is destroyed or the request ends. All times are seconds.
     *
     * Every constructor takes these options, meant to be passed by name:
     *
     * - ttl: the lease, or INF for none: how long a killed holder blocks others. By default distlock.ttl.
     * - renew: false lets the hold end with its first lease. By default it is renewed in the background while held.
     * - maxHold: renewal stops so that the hold ends this long after it began.
     * - prefix: put before the key. By default distlock.prefix, or else "lock:" on Redis and Memcached.
     * - retryInterval: the longest pause between attempts where no wake-up comes. By default 0.1.
     * - retryCount: limits a wait that is given no $wait to retryCount * retryInterval.
     * - onTimeout: called with the lock, once, when a wait runs out.
     * - permits: above 1, the lock is a semaphore with that many holders. Callers that disagree get an exception.
     * - token: the owner token. By default a new one for each hold. Another hold may have a chosen one, so distlock
     *   sends no release when it is unsure of the outcome. After a BackendException or a loss, the key may then stay
     *   taken until its lease ends, and the token should not be used again.
     * - onLost: called with the lock, once, between two instructions, when a hold is found to be lost. It never runs
     *   after the last unlock() or in a forked child, and cannot suspend. With Fibers it runs in whichever is running.
     *   What it throws waits for the end of a finally block, a destructor or a signal handler, and is not thrown during
     *   shutdown unless synchronized() was called there.
     * - maxWaiters: the most callers on this machine that may wait for the key. By default distlock.max_waiters.
     *   A caller over the limit tries once, and then ends as if its wait had run out. 0 lets nobody wait, and
     *   PHP_INT_MAX exempts a lock from the setting. The count may be off by a few when callers arrive together.
     * - minHold: the key stays taken for this long after the grant, even if its holder unlocks or dies sooner. It
     *   outlasts a hand-over, for which detach() and disown() replace a chosen token.
     * - reentrant: objects with this option for one key, in one Fiber, share a hold, which ends when the last of them
     *   unlocks. The options of the first object apply.
     *
     * An object has one hold at a time, so another Fiber that calls lock() on it waits. A Fiber whose own attempt has
     * failed frees nothing with unlock(), but one that has never tried to take the object may unlock it.
     */
    abstract class Lock
    {
        /**
         * Makes a lock of the class that the URL's scheme names. Several Redis URLs make a RedLock.
         *
         * @param string|list<string> $url file:///dir, memory:///dir, redis://, memcache://, mysql://, postgres://
         *     or etcd://
         * @param mixed ...$options the options of the constructors, by name, and `table` for MySQL and PostgreSQL
         */
        public static function for(string $key, #[\SensitiveParameter] array|string $url, mixed ...$options): Lock
        {
            throw new MissingExtensionException();
        }

        /**
         * Takes the lock, or counts one more entry if this object holds it.
         *
         * On a temporary object it throws LockException, except with minHold, since the lock would be released at once.
         * A reader must call promote() instead.
         *
         * @param ?float $wait seconds; 0 tries once
         * @return bool false only if a $wait was given and ran out
         * @throws TimeoutException in place of a false that is discarded; or if no $wait was given, and retryCount,
         *     distlock.max_wait or max_execution_time ended the wait
         * @throws DeadlockException if no $wait was given, and this thread itself is in the way
         * @throws LostException on entering a lost hold again
         * @throws BackendException
         */
        public function lock(?float $wait = null): bool
        {
            throw new MissingExtensionException();
        }

        /**
         * One attempt, false if the lock is busy. It does not call onTimeout.
         *
         * @throws TimeoutException in place of a false that is discarded
         * @throws BackendException
         */
        public function tryLock(): bool
        {
            throw new MissingExtensionException();
        }

        /**
         * Like lock(), as one of any number of readers.
         *
         * @param ?float $wait seconds; 0 tries once
         * @throws UnsupportedException on a backend without readers
         */
        public function lockShared(?float $wait = null): bool
        {
            throw new MissingExtensionException();
        }

        /**
         * Like tryLock(), as a reader.
         *
         * @throws UnsupportedException on a backend without readers
         */
        public function tryLockShared(): bool
        {
            throw new MissingExtensionException();
        }

        /**
         * Turns a shared hold into an exclusive one, with no gap. If it fails, the shared hold stays.
         *
         * @param ?float $wait seconds; 0 tries once
         * @return bool false if a $wait was given and ran out, or another reader is promoting
         * @throws DeadlockException if no $wait was given, and another reader is promoting
         * @throws LostException if not held
         */
        public function promote(?float $wait = null): bool
        {
            throw new MissingExtensionException();
        }

        /** Turns an exclusive hold into a shared one, with no gap. False if not held, or lost. */
        public function demote(): bool
        {
            throw new MissingExtensionException();
        }

        /**
         * Undoes one lock(). The last one ends the hold locally even when it throws.
         *
         * @return bool true if it was held until now; false if it was not held, or after a loss that you know of
         * @throws LostException if it was lost, and nothing has told you so yet
         * @throws BackendException
         */
        public function unlock(): bool
        {
            throw new MissingExtensionException();
        }

        /**
         * Runs $work under the lock, and always releases. An exception from $work wins over any other.
         *
         * If the lease lasted through the work and only the release fails, it returns the value and raises a warning.
         * Work that returns a generator is a LockException, since the generator would run after the release.
         *
         * @template T
         * @param callable(static): T $work
         * @param ?float $wait seconds; 0 tries once
         * @return T
         * @throws TimeoutException if not acquired; $work did not run
         * @throws LostException if the hold ended before $work did; getResult() has its value
         * @throws BackendException
         */
        public function synchronized(callable $work, ?float $wait = null): mixed
        {
            throw new MissingExtensionException();
        }

        /**
         * The stampede guard: returns $fetch() unless null or false; else locks, fetches again, and only then builds.
         *
         * A caller that had to wait first fetches without the lock, so that all waiters fetch together.
         *
         * @template T
         * @param callable(): (T|false|null) $fetch
         * @param callable(): T $build stores the value where $fetch finds it, and returns it
         * @param ?float $wait seconds; 0 tries once
         * @return T
         * @throws TimeoutException
         * @throws LostException
         * @throws BackendException
         */
        public function remember(callable $fetch, callable $build, ?float $wait = null): mixed
        {
            throw new MissingExtensionException();
        }

        /**
         * Runs $work in one caller, stores its result on the lock's server, and gives that to every other caller.
         *
         * If $work throws, nothing is stored and one waiter runs it next. If $recover throws, the next caller recovers
         * again. An interrupted run is remembered for $keep, $stale and a further week, and conflicts with other
         * fingerprints during the first two. Only a hash of the fingerprint is stored, and having none counts as a
         * different one.
         *
         * A result cannot contain a closure, a generator or a resource. A stored one that is damaged, or has a class
         * that is not listed, is a LockException until it expires or forget() removes it.
         *
         * @template T
         * @param callable(static): T $work
         * @param float $keep seconds for which later callers get the result
         * @param ?float $wait seconds; 0 tries once
         * @param float $stale further seconds in which callers get the old result while one of them runs $work again
         * @param ?string $fingerprint what the work depends on, such as a request's body
         * @param ?callable(static): T $recover runs in place of $work after a run that neither returned nor threw
         * @param list<string> $classes the classes and enums that the result may contain
         * @return T
         * @throws ConflictException
         * @throws UnstoredResultException
         * @throws TimeoutException
         * @throws LostException
         * @throws BackendException
         */
        public function once(
            callable $work,
            float $keep,
            ?float $wait = null,
            float $stale = 0.0,
            #[\SensitiveParameter] ?string $fingerprint = null,
            ?callable $recover = null,
            array $classes = [],
        ): mixed {
            throw new MissingExtensionException();
        }

        /**
         * Removes what once() has stored. It takes the lock, and so waits for a run that is under way.
         *
         * @return bool false if there was neither a result nor an interrupted run
         * @throws TimeoutException
         * @throws BackendException
         */
        public function forget(): bool
        {
            throw new MissingExtensionException();
        }

        /**
         * What once() has left on the key.
         *
         * @return 'fresh'|'stale'|'running'|'interrupted'|null
         * @throws BackendException
         */
        public function onceState(): ?string
        {
            throw new MissingExtensionException();
        }

        /**
         * Restarts the lease. It never takes the lock again.
         *
         * @param ?float $ttl seconds; by default the lock's own
         * @return bool false if not held, or lost
         * @throws LostException in place of a false that is discarded
         * @throws BackendException
         */
        public function extend(?float $ttl = null): bool
        {
            throw new MissingExtensionException();
        }

        /**
         * Seconds for which the hold is still certain. It asks the server only about an attached hold.
         *
         * @return ?float 0.0 if not held or lost; null if held with no lease
         */
        public function remaining(): ?float
        {
            throw new MissingExtensionException();
        }

        /**
         * Asks the backend whether this object holds the lock.
         *
         * @throws BackendException
         */
        public function isHeld(): bool
        {
            throw new MissingExtensionException();
        }

        /**
         * Throws unless the hold is still certain. It asks the server only about an attached hold.
         *
         * @throws LostException if not held, or lost
         */
        public function assertHeld(): void
        {
            throw new MissingExtensionException();
        }

        /**
         * What this lock's backend offers. It does no I/O.
         *
         * @return list<'lease'|'fence'|'readers'|'permits'>
         */
        public function features(): array
        {
            throw new MissingExtensionException();
        }

        /**
         * Asks the backend whether anyone holds the lock. It never disturbs an acquire.
         *
         * @throws BackendException
         */
        public function isLocked(): bool
        {
            throw new MissingExtensionException();
        }

        /**
         * Who holds the lock; null if nobody does.
         *
         * MySQL's named locks give no token or pid, and the host only for the same database user. A CacheLock gives no
         * token or host, and with files the pid only while one process has the key's file open. On etcd, `held`
         * compares the holder's clock with this one.
         *
         * @throws BackendException
         */
        public function holder(): ?Holder
        {
            throw new MissingExtensionException();
        }

        /**
         * Breaks anyone's hold. True if there was one.
         *
         * It throws LockException for a key that is clearly data. With an empty prefix on Redis or Memcached, any plain
         * string could be another library's token, and is deleted.
         *
         * @throws UnsupportedException on a backend without leases
         * @throws BackendException
         */
        public function forceUnlock(): bool
        {
            throw new MissingExtensionException();
        }

        /**
         * This exclusive hold's fencing token: larger than that of every earlier hold, and the same on each call.
         *
         * @throws LostException if not held
         * @throws UnsupportedException on a backend without fencing, or for a hold that is not exclusive
         * @throws BackendException
         */
        public function fence(): int
        {
            throw new MissingExtensionException();
        }

        /**
         * Restarts the lease and leaves the hold to run out: no more renewal, no release.
         *
         * @param ?float $ttl seconds; by default the lock's own
         * @return string the token for resume()
         * @throws LostException if not held
         * @throws UnsupportedException on a backend without leases
         * @throws BackendException
         */
        public function detach(?float $ttl = null): string
        {
            throw new MissingExtensionException();
        }

        /**
         * As detach(), but it leaves the lease as it is. This object stays attached to the hold.
         *
         * @return string the token for resume() or unlockByToken()
         * @throws LostException if not held
         * @throws UnsupportedException on a backend without leases
         * @throws BackendException
         */
        public function disown(): string
        {
            throw new MissingExtensionException();
        }

        /**
         * Releases a detached hold, in any process.
         *
         * @return bool false if the token holds nothing
         * @throws UnsupportedException on a backend without leases
         * @throws BackendException
         */
        public function unlockByToken(#[\SensitiveParameter] string $token): bool
        {
            throw new MissingExtensionException();
        }

        /**
         * Takes over a detached hold, in any process, and replaces its token, so that one of two takers wins.
         *
         * Pass only a token from detach() or disown(): that of a hold which is in use takes it from its holder. A
         * reader is resumed as a reader, and a permit needs the same number of permits.
         *
         * Anyone with the token may end an attached hold, so assertHeld(), remaining() and entering it again ask the
         * server. On etcd, attaching returns false in the last second of a lease.
         *
         * On Memcached 1.5 or through twemproxy, a call that fails halfway leaves the hold a lease of ten minutes.
         *
         * @param bool $keepToken only attach: the token stays, with no renewal and no automatic release
         * @return bool false if the hold is gone
         * @throws LostException in place of a false that is discarded
         * @throws UnsupportedException on a backend without leases
         * @throws BackendException
         */
        public function resume(#[\SensitiveParameter] string $token, bool $keepToken = false): bool
        {
            throw new MissingExtensionException();
        }

        /** The key, without the prefix. */
        public function key(): string
        {
            throw new MissingExtensionException();
        }

        /** The owner token of the hold; null if not held. */
        public function token(): ?string
        {
            throw new MissingExtensionException();
        }

        /** How many unlock() calls are owed. */
        public function holdCount(): int
        {
            throw new MissingExtensionException();
        }

        /** How many seconds the latest acquire took. */
        public function waited(): float
        {
            throw new MissingExtensionException();
        }

        /** How many attempts the latest acquire made. */
        public function attempts(): int
        {
            throw new MissingExtensionException();
        }

        /**
         * What var_dump() shows. It holds no password.
         *
         * @return array<string, mixed>
         */
        public function __debugInfo(): array
        {
            throw new MissingExtensionException();
        }

        /**
         * @return array<string, mixed>
         * @throws LockException always: hand a hold over with detach() and resume()
         */
        public function __serialize(): array
        {
            throw new LockException('A lock cannot be serialized');
        }

        /**
         * @param array<string, mixed> $data
         * @throws LockException always
         */
        public function __unserialize(array $data): void
        {
            throw new LockException('A lock cannot be serialized');
        }
    }

    /**
     * Several locks, all or none, taken in one canonical order under one deadline.
     *
     * When the wait runs out, onTimeout is called on the member that stayed busy. The methods that a member's subclass
     * overrides are not called.
     */
    class MultiLock
    {
        /** @param Lock ...$locks 1 to 1,000 locks on any backends, with no key twice */
        public function __construct(Lock ...$locks)
        {
            throw new MissingExtensionException();
        }

        /**
         * Takes every member, as Lock::lock() does. A timeout or an error leaves none held.
         *
         * @param ?float $wait seconds; 0 tries once
         */
        public function lock(?float $wait = null): bool
        {
            throw new MissingExtensionException();
        }

        /** One attempt at each member; false if one is busy. */
        public function tryLock(): bool
        {
            throw new MissingExtensionException();
        }

        /** Releases every member, even after an error. True if all were held until now. */
        public function unlock(): bool
        {
            throw new MissingExtensionException();
        }

        /**
         * Like Lock::synchronized(). Losing one member loses the whole.
         *
         * @template T
         * @param callable(static): T $work
         * @param ?float $wait seconds; 0 tries once
         * @return T
         */
        public function synchronized(callable $work, ?float $wait = null): mixed
        {
            throw new MissingExtensionException();
        }

        /** Restarts every member's lease. False if not held, or one is lost. */
        public function extend(?float $ttl = null): bool
        {
            throw new MissingExtensionException();
        }

        /** The least that any member has left; null if none has a lease. */
        public function remaining(): ?float
        {
            throw new MissingExtensionException();
        }

        /** @throws LostException unless every member's hold is still certain */
        public function assertHeld(): void
        {
            throw new MissingExtensionException();
        }

        /**
         * The fencing token of each member, by its key.
         *
         * @return array<array-key, int>
         * @throws LostException if not held
         * @throws UnsupportedException if a member has no fencing token
         */
        public function fences(): array
        {
            throw new MissingExtensionException();
        }

        /** Asks the backends whether every member is still held. */
        public function isHeld(): bool
        {
            throw new MissingExtensionException();
        }

        /**
         * What var_dump() shows. It holds no password.
         *
         * @return array<string, mixed>
         */
        public function __debugInfo(): array
        {
            throw new MissingExtensionException();
        }

        /**
         * @return array<string, mixed>
         * @throws LockException always: hand a hold over with detach() and resume()
         */
        public function __serialize(): array
        {
            throw new LockException('A lock cannot be serialized');
        }

        /**
         * @param array<string, mixed> $data
         * @throws LockException always
         */
        public function __unserialize(array $data): void
        {
            throw new LockException('A lock cannot be serialized');
        }
    }

    /** Who holds a lock. Each property is null where it is not known. */
    final class Holder
    {
        /** The owner token. */
        public readonly ?string $token;

        /** The holder's host name. */
        public readonly ?string $host;

        /** The holder's process id. */
        public readonly ?int $pid;

        /** Seconds left of its lease. */
        public readonly ?float $remaining;

        /** The key, with its prefix. */
        public readonly ?string $key;

        /** How many seconds the hold has lasted. */
        public readonly ?float $held;

        /** How many callers wait for the key. */
        public readonly ?int $waiters;

        /** The file in which the holder took the lock. */
        public readonly ?string $file;

        /** The line in that file. */
        public readonly ?int $line;

        /** The method and path, or the script, of a holder that is this user's on this machine. */
        public readonly ?string $request;

        /** For test doubles. */
        public function __construct(
            ?string $token = null,
            ?string $host = null,
            ?int $pid = null,
            ?float $remaining = null,
            ?string $key = null,
            ?float $held = null,
            ?int $waiters = null,
            ?string $file = null,
            ?int $line = null,
            ?string $request = null,
        ) {
            $this->token = $token;
            $this->host = $host;
            $this->pid = $pid;
            $this->remaining = $remaining;
            $this->key = $key;
            $this->held = $held;
            $this->waiters = $waiters;
            $this->file = $file;
            $this->line = $line;
            $this->request = $request;
        }
    }

    /** One hold or wait on this machine. */
    final class Activity
    {
        /** @var 'holding'|'waiting' */
        public readonly string $state;

        /** The key, with its prefix. */
        public readonly string $key;

        /** As in Event. */
        public readonly string $backend;

        /** The server or directory, without a password. */
        public readonly string $server;

        /** The id of the process. */
        public readonly int $pid;

        /** How long it has been holding or waiting. */
        public readonly float $seconds;

        /** The innermost file outside vendor/ from which the lock was asked for. */
        public readonly ?string $file;

        /** The line in that file. */
        public readonly ?int $line;

        /** The method and the path with no query, or the script. */
        public readonly ?string $request;

        /** The same for the holds and waits of one Fiber of one thread. Its form may change. */
        public readonly string $owner;

        /** Only the extension makes these. */
        private function __construct()
        {
        }
    }

    /** What happened to a lock, for the listener. */
    final class Event
    {
        /** @var 'acquired'|'busy'|'timeout'|'released'|'lost'|'error'|'shed' */
        public readonly string $type;

        /** The key, without the prefix. */
        public readonly string $key;

        /**
         * @var 'file'|'memory'|'memcached'|'redis'|'redlock'|'mysql'|'mysql-table'|'postgres'|'postgres-table'|'etcd'
         */
        public readonly string $backend;

        /** How many seconds the latest acquire took. */
        public readonly float $waited;

        /** How many attempts the latest acquire made. */
        public readonly int $attempts;

        /** How many seconds the hold has lasted; 0.0 without one. */
        public readonly float $held;

        /** What failed, for `error` and `lost`. */
        public readonly ?string $message;

        /** Only the extension makes these. */
        private function __construct()
        {
        }
    }

    /**
     * The locks on a server, read a page at a time as they are used. Iterating it again reads them anew.
     *
     * @implements \Iterator<int, Holder>
     */
    final class Listing implements \Iterator
    {
        /** Only locks() makes these. */
        private function __construct()
        {
        }

        public function current(): ?Holder
        {
            throw new MissingExtensionException();
        }

        public function key(): int
        {
            throw new MissingExtensionException();
        }

        public function next(): void
        {
            throw new MissingExtensionException();
        }

        public function rewind(): void
        {
            throw new MissingExtensionException();
        }

        public function valid(): bool
        {
            throw new MissingExtensionException();
        }

        /**
         * The locks of one short request, which may be none, or null at the end. For showing progress.
         *
         * @return list<Holder>|null
         * @throws BackendException
         */
        public function nextPage(): ?array
        {
            throw new MissingExtensionException();
        }

        /** About how many keys or rows the server has gone through so far. */
        public function scanned(): int
        {
            throw new MissingExtensionException();
        }
    }

    /** One request of a worker that serves many in one script. Scopes nest, and destruction closes one. */
    final class Scope
    {
        public function __construct()
        {
        }

        /**
         * Releases each hold that the Fiber or coroutine which opened the scope has begun since, unless it was
         * detached or attached. Code that still uses one finds it lost.
         *
         * @return int how many holds there were; 0 if the scope was closed before
         */
        public function close(): int
        {
            return 0;
        }
    }

    /** The root of all lock failures. Thrown itself for a call that does not fit the state of the lock. */
    class LockException extends \RuntimeException
    {
    }

    /** The server or the file system failed. The message names it and the cause. */
    class BackendException extends LockException
    {
    }

    /** A wait that cannot return false ran out. The message names the holder. */
    class TimeoutException extends LockException
    {
    }

    /** Such a wait was not begun, because maxWaiters callers were waiting already. */
    class OverloadedException extends TimeoutException
    {
    }

    /** The hold ended before the work did. */
    class LostException extends LockException
    {
        private mixed $result = null;

        /** What the work returned, if this came from synchronized(), remember() or once(); else null. */
        public function getResult(): mixed
        {
            return $this->result;
        }

        /** Sets what getResult() returns, for test doubles. It returns this exception. */
        public function setResult(mixed $result): LostException
        {
            $this->result = $result;
            return $this;
        }
    }

    /** once() has met a result or a run with another fingerprint. */
    class ConflictException extends LockException
    {
    }

    /** The work of once() has returned, but its result could not be stored. The run counts as interrupted. */
    class UnstoredResultException extends LockException
    {
        private mixed $result = null;

        /** What the work returned. */
        public function getResult(): mixed
        {
            return $this->result;
        }

        /** Sets what getResult() returns, for test doubles. It returns this exception. */
        public function setResult(mixed $result): UnstoredResultException
        {
            $this->result = $result;
            return $this;
        }
    }

    /** A wait with no limit can never succeed. */
    class DeadlockException extends LockException
    {
    }

    /** The backend cannot keep that promise. The message names the classes that can. */
    class UnsupportedException extends LockException
    {
    }

    /**
     * Sets the listener for the rest of this request; null removes it. It is not told of events that it causes.
     *
     * It runs on PHP's own thread, so a loss or a failed renewal is reported at the next call on that lock. What it
     * throws reaches the caller, and leaks no lock. It is not told of a release by the cycle collector, after a fatal
     * error or at the end of the request, although stats() counts those. A caller that distlock.max_waiters turns away
     * is a `timeout` here, and `shed` in metrics().
     *
     * @param ?callable(Event): mixed $listener
     * @return ?callable(Event): mixed the previous listener
     */
    function listen(?callable $listener): ?callable
    {
        return null;
    }

    /**
     * For the rest of this request, a wait calls $wait instead of blocking the thread; null ends that.
     *
     * Call it after the Composer package has loaded, whose own set-up it replaces. A wait still blocks in a signal
     * handler and, before PHP 8.4, in a destructor.
     *
     * @param ?callable(resource, float): mixed $wait returns once the stream is readable or the seconds have
     *     passed. Returning early is harmless. What it throws ends the wait
     * @param ?callable(): bool $when is asked each time; unless it returns true, the wait blocks. It must not suspend
     * @param bool $onceFibersRun until the request has started a Fiber or coroutine, a wait blocks and calls neither
     */
    function suspendWith(?callable $wait, ?callable $when = null, bool $onceFibersRun = false): void
    {
    }

    /**
     * From here on the running Fiber counts as a new one, for an event loop that reuses it for another task.
     *
     * @internal
     */
    function endTask(): void
    {
    }

    /**
     * Every hold and wait of this user's processes that share distlock.path, the oldest first. Root sees all users.
     *
     * It shows what each process believes, so a holder whose lease has run out can appear beside its successor. A long
     * key, server, request or file name is cut short with `...`.
     *
     * @return list<Activity>
     * @throws BackendException if the activity table exists and cannot be read
     */
    function activity(): array
    {
        throw new MissingExtensionException();
    }

    /**
     * The totals of the same processes, in Prometheus's text format.
     *
     * The counters outlast the processes, and start from zero when the activity table's file is deleted.
     *
     * @throws BackendException if the activity table exists and cannot be read
     */
    function metrics(): string
    {
        throw new MissingExtensionException();
    }

    /**
     * The holder of each lock on a server whose name matches the glob, as a whole or after the default prefix.
     *
     * The glob has at most 4,096 bytes, and understands `*`, `?`, `[a-z]`, `[^a-z]` and a backslash as an escape. Locks
     * come in no order and never twice. One that is taken or released meanwhile may be missing. It does not work
     * through twemproxy.
     *
     * @param string|list<string> $url as for Lock::for()
     * @throws BackendException also while the listing is read
     * @throws UnsupportedException where the server keeps no list of its locks
     */
    function locks(#[\SensitiveParameter] array|string $url, string $pattern = '*', ?string $table = null): Listing
    {
        throw new MissingExtensionException();
    }

    /**
     * The settings that make a server unsafe for locks, each with its remedy.
     *
     * @param string|list<string> $url as for Lock::for()
     * @return list<string>
     * @throws BackendException if the server cannot be used at all
     */
    function check(#[\SensitiveParameter] array|string $url, ?string $table = null): array
    {
        throw new MissingExtensionException();
    }

    /**
     * Closes this process's connections that no lock is using.
     *
     * @internal
     */
    function closeIdleConnections(): void
    {
    }

    /**
     * This process's totals. Buckets are cumulative, and named by their upper bound in seconds.
     *
     * Under FPM they cover all requests of the worker, and a forked child starts from zero. `contended` has at most 64
     * keys.
     *
     * @return array{
     *     backends: array<string, array{acquired: int, busy: int, timeout: int, released: int, lost: int,
     *         error: int, shed: int, attempts: int, waited: float, held: float}>,
     *     waits: array{buckets: array<int|string, int>, count: int, sum: float},
     *     contended: list<array{key: string, backend: string, count: int}>,
     * }
     */
    function stats(): array
    {
        throw new MissingExtensionException();
    }

    /**
     * Replaces a fork by the command, with the environment, descriptors and signal settings that PHP started with.
     *
     * @internal for `distlock run`
     * @param list<string> $command
     * @param list<string> $variables each is NAME=value, or a bare NAME to leave that variable out
     * @param ?resource $stream the command inherits its descriptor too
     * @return int the error number, since it returns only if it fails
     */
    function execCommand(array $command, array $variables, mixed $stream): int
    {
        throw new MissingExtensionException();
    }

    /**
     * @internal for `distlock run`
     * @return list<int> the signals that were ignored when PHP started
     */
    function ignoredSignals(): array
    {
        throw new MissingExtensionException();
    }

    /**
     * Makes this process's locks give the name as their place. Only the first call counts.
     *
     * @internal for `distlock run`
     */
    function nameCommand(string $name): void
    {
        throw new MissingExtensionException();
    }

    /** A lock among the processes of one machine. A killed holder frees it at once. */
    class CacheLock extends Lock
    {
        /**
         * Does no I/O. The options are described at Lock.
         *
         * @param string $key 1 to 1,024 bytes
         * @param ?string $path the directory; by default distlock.path
         * @param bool $memory use a table in shared memory, not files; the two do not exclude each other
         * @param ?callable(static): mixed $onTimeout
         * @param ?callable(static): mixed $onLost
         */
        public function __construct(
            string $key,
            ?string $path = null,
            bool $memory = false,
            ?float $ttl = null,
            ?bool $renew = null,
            ?float $maxHold = null,
            ?string $prefix = null,
            ?float $retryInterval = null,
            ?int $retryCount = null,
            ?callable $onTimeout = null,
            int $permits = 1,
            #[\SensitiveParameter] ?string $token = null,
            ?callable $onLost = null,
            ?int $maxWaiters = null,
            ?float $minHold = null,
            bool $reentrant = false,
        ) {
            throw new MissingExtensionException();
        }
    }

    /** A lease in Memcached. */
    class MemcacheLock extends Lock
    {
        /**
         * Does no I/O. The options are described at Lock.
         *
         * @param string $key 1 to 1,024 bytes
         * @param string|list<string>|null $server a URL, or a list of which a majority must grant the lock;
         *     by default distlock.memcache
         * @param ?callable(static): mixed $onTimeout
         * @param ?callable(static): mixed $onLost
         */
        public function __construct(
            string $key,
            #[\SensitiveParameter] array|string|null $server = null,
            ?float $ttl = null,
            ?bool $renew = null,
            ?float $maxHold = null,
            ?string $prefix = null,
            ?float $retryInterval = null,
            ?int $retryCount = null,
            ?callable $onTimeout = null,
            int $permits = 1,
            #[\SensitiveParameter] ?string $token = null,
            ?callable $onLost = null,
            ?int $maxWaiters = null,
            ?float $minHold = null,
            bool $reentrant = false,
        ) {
            throw new MissingExtensionException();
        }
    }

    /** A lease in one Redis server, a Sentinel group or a Cluster. */
    class RedisLock extends Lock
    {
        /**
         * Does no I/O. The options are described at Lock.
         *
         * @param string $key 1 to 1,024 bytes
         * @param ?string $server a URL; by default distlock.redis
         * @param ?callable(static): mixed $onTimeout
         * @param ?callable(static): mixed $onLost
         */
        public function __construct(
            string $key,
            #[\SensitiveParameter] ?string $server = null,
            ?float $ttl = null,
            ?bool $renew = null,
            ?float $maxHold = null,
            ?string $prefix = null,
            ?float $retryInterval = null,
            ?int $retryCount = null,
            ?callable $onTimeout = null,
            int $permits = 1,
            #[\SensitiveParameter] ?string $token = null,
            ?callable $onLost = null,
            ?int $maxWaiters = null,
            ?float $minHold = null,
            bool $reentrant = false,
        ) {
            throw new MissingExtensionException();
        }
    }

    /** A lease granted by a majority of independent Redis servers. */
    class RedLock extends Lock
    {
        /**
         * Does no I/O. The options are described at Lock.
         *
         * @param string $key 1 to 1,024 bytes
         * @param ?list<string> $servers URLs; by default distlock.redlock
         * @param ?callable(static): mixed $onTimeout
         * @param ?callable(static): mixed $onLost
         */
        public function __construct(
            string $key,
            #[\SensitiveParameter] ?array $servers = null,
            ?float $ttl = null,
            ?bool $renew = null,
            ?float $maxHold = null,
            ?string $prefix = null,
            ?float $retryInterval = null,
            ?int $retryCount = null,
            ?callable $onTimeout = null,
            int $permits = 1,
            #[\SensitiveParameter] ?string $token = null,
            ?callable $onLost = null,
            ?int $maxWaiters = null,
            ?float $minHold = null,
            bool $reentrant = false,
        ) {
            throw new MissingExtensionException();
        }
    }

    /** A named lock of a MySQL or MariaDB connection, or a lease in a table. */
    class MysqlLock extends Lock
    {
        /**
         * Does no I/O. The options are described at Lock.
         *
         * @param string $key 1 to 1,024 bytes
         * @param ?string $server a URL; by default distlock.mysql
         * @param ?string $table keep leases in this table
         * @param ?callable(static): mixed $onTimeout
         * @param ?callable(static): mixed $onLost
         */
        public function __construct(
            string $key,
            #[\SensitiveParameter] ?string $server = null,
            ?string $table = null,
            ?float $ttl = null,
            ?bool $renew = null,
            ?float $maxHold = null,
            ?string $prefix = null,
            ?float $retryInterval = null,
            ?int $retryCount = null,
            ?callable $onTimeout = null,
            int $permits = 1,
            #[\SensitiveParameter] ?string $token = null,
            ?callable $onLost = null,
            ?int $maxWaiters = null,
            ?float $minHold = null,
            bool $reentrant = false,
        ) {
            throw new MissingExtensionException();
        }
    }

    /** An advisory lock of a PostgreSQL connection, or a lease in a table. */
    class PostgresLock extends Lock
    {
        /**
         * Does no I/O. The options are described at Lock.
         *
         * @param string $key 1 to 1,024 bytes
         * @param ?string $server a URL; by default distlock.postgres
         * @param ?callable(static): mixed $onTimeout
         * @param ?callable(static): mixed $onLost
         * @param ?string $table keep leases in this table; pass it by name
         */
        public function __construct(
            string $key,
            #[\SensitiveParameter] ?string $server = null,
            ?float $ttl = null,
            ?bool $renew = null,
            ?float $maxHold = null,
            ?string $prefix = null,
            ?float $retryInterval = null,
            ?int $retryCount = null,
            ?callable $onTimeout = null,
            int $permits = 1,
            #[\SensitiveParameter] ?string $token = null,
            ?callable $onLost = null,
            ?int $maxWaiters = null,
            ?float $minHold = null,
            bool $reentrant = false,
            ?string $table = null,
        ) {
            throw new MissingExtensionException();
        }
    }

    /** A lease in an etcd cluster, which keeps it through a failover. */
    class EtcdLock extends Lock
    {
        /**
         * Does no I/O. The options are described at Lock.
         *
         * @param string $key 1 to 1,024 bytes
         * @param ?string $server a URL; by default distlock.etcd
         * @param ?callable(static): mixed $onTimeout
         * @param ?callable(static): mixed $onLost
         */
        public function __construct(
            string $key,
            #[\SensitiveParameter] ?string $server = null,
            ?float $ttl = null,
            ?bool $renew = null,
            ?float $maxHold = null,
            ?string $prefix = null,
            ?float $retryInterval = null,
            ?int $retryCount = null,
            ?callable $onTimeout = null,
            int $permits = 1,
            #[\SensitiveParameter] ?string $token = null,
            ?callable $onLost = null,
            ?int $maxWaiters = null,
            ?float $minHold = null,
            bool $reentrant = false,
        ) {
            throw new MissingExtensionException();
        }
    }
}

namespace {
    // In the extension, each of these is the very class that it extends here.
    if (get_cfg_var('distlock.global_names') === false || get_cfg_var('distlock.global_names')) {
        class CacheLock extends DistLock\CacheLock
        {
        }

        class MemcacheLock extends DistLock\MemcacheLock
        {
        }

        class RedisLock extends DistLock\RedisLock
        {
        }

        class RedLock extends DistLock\RedLock
        {
        }

        class MysqlLock extends DistLock\MysqlLock
        {
        }

        class PostgresLock extends DistLock\PostgresLock
        {
        }

        class EtcdLock extends DistLock\EtcdLock
        {
        }
    }
}
