<?php

declare(strict_types=1);

namespace DistLock\Session;

use DistLock\Lock;
use DistLock\LockException;
use DistLock\LostException;
use DistLock\OverloadedException;
use DistLock\Support\LockSource;
use DistLock\TimeoutException;

/** Lets one request at a time use a session, whatever handler stores it. */
final class LockingSessionHandler implements
    \SessionHandlerInterface,
    \SessionIdInterface,
    \SessionUpdateTimestampHandlerInterface
{
    private readonly LockSource $source;

    /** The lock of $id. A lost one stays here, so that the data read under it is never written. */
    private ?Lock $lock = null;

    private ?string $id = null;

    /** Between read() and close(). */
    private bool $isActive = false;

    /** Whether the open session was read for read_and_close, with no lock. */
    private bool $isUnlocked = false;

    /** @var array{string, string} the arguments of open() */
    private array $place = ['', ''];

    /** From validateId(), for read() to throw. */
    private ?LockException $failure = null;

    /**
     * @param string|list<string> $url as for Lock::for()
     * @param float $wait seconds after which session_start() throws TimeoutException
     * @param ?float $ttl the lease, which is renewed while the request runs
     * @param mixed ...$options prefix, table, retryInterval, maxHold, maxWaiters, onLost
     */
    public function __construct(
        private readonly \SessionHandlerInterface $handler,
        #[\SensitiveParameter] string|array $url,
        private readonly float $wait = 30.0,
        private readonly ?float $ttl = null,
        mixed ...$options,
    ) {
        if (!($wait >= 0)) {
            throw new \ValueError('$wait must be 0 or more seconds');
        }
        $allowed = ['prefix', 'table', 'retryInterval', 'maxHold', 'maxWaiters', 'onLost'];
        $this->source = new LockSource($url, $options, $allowed);
        if ($this->source->isAvailable()) {
            // Reports a bad URL or option now.
            $this->newLock('probe');
        }
    }

    public function open(string $path, string $name): bool
    {
        [$this->failure, $this->isUnlocked, $this->place] = [null, false, [$path, $name]];
        return $this->handler->open($path, $name);
    }

    /** Locks first: many handlers read the session here and keep it for read(). */
    public function validateId(#[\SensitiveParameter] string $id): bool
    {
        $validates = $this->handler instanceof \SessionUpdateTimestampHandlerInterface;
        if ($this->isActive && $id !== $this->id) {
            // session_create_id() is looking for a collision. The lock stays where it is.
            return $validates && $this->handler->validateId($id);
        }
        $isValid = fn (): bool => $validates ? $this->handler->validateId($id) : $this->handler->read($id) !== '';
        // A handler may keep what it saw for the next read(), which must not be the one under the lock.
        $look = fn (): bool => $isValid() || ($validates && $this->handler->read($id) !== '' && $isValid());
        if ($this->findWithoutLock($id, $look) !== false) {
            return true;
        }
        try {
            $this->failure ?? $this->moveLockTo($id);
        } catch (LockException $failure) {
            $this->failure = $failure;
        }
        // After false or an exception, PHP would replace the user's cookie.
        return $this->failure !== null || $isValid();
    }

    public function read(#[\SensitiveParameter] string $id): string|false
    {
        $data = $this->findWithoutLock($id, fn () => $this->handler->read($id));
        if ($this->isUnlocked = $data !== false) {
            return $data;
        }
        try {
            $this->failure === null ? $this->moveLockTo($id) : throw $this->failure;
            $data = $this->handler->read($id);
            return $data;
        } finally {
            $this->failure = null;
            $this->isActive = $data !== false;
            if (!$this->isActive) {
                $this->release();
            }
        }
    }

    public function write(#[\SensitiveParameter] string $id, #[\SensitiveParameter] string $data): bool
    {
        return $this->change($id, fn (): bool => $this->handler->write($id, $data));
    }

    public function updateTimestamp(#[\SensitiveParameter] string $id, #[\SensitiveParameter] string $data): bool
    {
        return $this->handler instanceof \SessionUpdateTimestampHandlerInterface
            ? $this->change($id, fn (): bool => $this->handler->updateTimestamp($id, $data))
            : $this->write($id, $data);
    }

    public function destroy(#[\SensitiveParameter] string $id): bool
    {
        // PHP destroys a session that it cannot decode, and an unlocked read may have met half a write.
        return $this->isUnlocked || $this->change($id, fn (): bool => $this->handler->destroy($id));
    }

    public function close(): bool
    {
        try {
            return $this->handler->close();
        } finally {
            $this->isActive = $this->isUnlocked = false;
            $this->release();
        }
    }

    public function gc(int $max_lifetime): int|false
    {
        $removed = $this->handler->gc($max_lifetime);
        // Older handlers answer true.
        return $removed === false ? false : (int) $removed;
    }

    // phpcs:ignore PSR1.Methods.CamelCapsMethodName -- named by SessionIdInterface
    public function create_sid(): string
    {
        return $this->handler instanceof \SessionIdInterface ? $this->handler->create_sid() : session_create_id();
    }

    /** For read_and_close. A session that looks empty may be in the middle of a write, so that needs the lock. */
    private function findWithoutLock(#[\SensitiveParameter] string $id, \Closure $find): string|bool
    {
        if ($this->failure !== null || $id === $this->id || !ReadAndClose::isRequested()) {
            return false;
        }
        $found = $find();
        if ($found !== false && $found !== '') {
            return $found;
        }
        // The handler may have taken a lock of its own, which the holder of ours may need.
        $this->handler->close();
        $this->handler->open(...$this->place);
        return false;
    }

    private function moveLockTo(#[\SensitiveParameter] string $id): void
    {
        if ($id === $this->id && $this->lock->remaining() !== 0.0) {
            return;
        }
        $this->release();
        $lock = $this->newLock($id);
        if (!$lock->lock($this->wait)) {
            // Only maxWaiters ends a wait early. The margin covers the rounding of its length.
            throw $lock->waited() < $this->wait - 1e-6
                ? new OverloadedException('The session is in use, and too many requests wait for it already')
                : new TimeoutException("The session was still in use by another request after $this->wait s");
        }
        [$this->lock, $this->id] = [$lock, $id];
    }

    private function change(#[\SensitiveParameter] string $id, \Closure $change): bool
    {
        if ($id !== $this->id) {
            return $this->newLock($id)->synchronized($change, $this->wait);
        }
        $hasThrown = true;
        try {
            $changed = $this->lock->isHeld()
                ? $change()
                : throw new LostException('The session was not saved, because its lock was lost');
            $hasThrown = false;
            return $changed;
        } finally {
            // After an exception PHP ends the session without calling close().
            if ($hasThrown) {
                $this->isActive = false;
                $this->unlock();
            }
        }
    }

    private function release(): void
    {
        $this->unlock();
        $this->lock = $this->id = null;
    }

    /** By now the session is saved or given up, so a failure only warns. */
    private function unlock(): void
    {
        try {
            $this->lock?->unlock();
        } catch (LostException) {
            trigger_error("The session's lock was lost, and another request may have had it", E_USER_WARNING);
        } catch (LockException $failure) {
            trigger_error("Could not release the session's lock: {$failure->getMessage()}", E_USER_WARNING);
        }
    }

    private function newLock(#[\SensitiveParameter] string $id): Lock
    {
        // Keys appear in logs and statistics, and a session ID is a secret.
        return $this->source->make('session:' . hash('sha256', $id), ttl: $this->ttl, renew: true);
    }
}
