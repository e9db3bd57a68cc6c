<?php

declare(strict_types=1);

namespace DistLock\Laravel;

use DistLock\Support\Limits;

/**
 * The owner of a lock, which is fixed only once the application has given or seen it.
 *
 * Until then each acquisition gets a token from the extension. As no other hold can have such a token, the
 * extension may undo an attempt whose outcome it does not know.
 *
 * @internal
 */
final class Owner
{
    private bool $isFixed;

    public function __construct(#[\SensitiveParameter] private ?string $name)
    {
        $this->isFixed = $name !== null;
    }

    public function reveal(): string
    {
        $this->isFixed = true;
        return $this->name ??= self::generate();
    }

    /** Null if it has never held the lock. */
    public function token(): ?string
    {
        return $this->name === null ? null : Limits::token($this->name);
    }

    /** Null leaves the choice to the extension. */
    public function nextToken(): ?string
    {
        return $this->isFixed ? $this->token() : null;
    }

    /** After an acquisition. */
    public function adopt(#[\SensitiveParameter] ?string $token): void
    {
        $this->name = $this->isFixed ? $this->name : $token;
    }

    /**
     * The form of the extension's own tokens, by which it knows a key as a lock and names the holder. The UUID must be
     * of version 4, as one of version 8 states a minHold. An application can make Str::uuid() repeat itself.
     */
    private static function generate(): string
    {
        $digits = substr_replace(bin2hex(random_bytes(16)), '4', 12, 1);
        return vsprintf('%s%s-%s-%s-%s-%s%s%s', str_split($digits, 4)) . ':' . php_uname('n') . ':' . (int) getmypid();
    }
}
