<?php

declare(strict_types=1);

namespace DistLock\Symfony;

use Symfony\Component\Lock\Key;

/**
 * The tokens that travel with a serialized Key. Under a CombinedStore it has one for each server.
 *
 * A stored format: the latest token is a string under the name of the store's class.
 *
 * @internal
 */
final class KeyTokens
{
    private const EARLIER = DistLockStore::class . '::earlier';

    /** @return list<string> the latest first */
    public static function of(Key $key): array
    {
        /** @var ?string $latest */
        $latest = $key->hasState(DistLockStore::class) ? $key->getState(DistLockStore::class) : null;
        /** @var list<string> $earlier */
        $earlier = $key->hasState(self::EARLIER) ? $key->getState(self::EARLIER) : [];
        return $latest === null ? [] : [$latest, ...$earlier];
    }

    public static function replace(Key $key, ?string $old, ?string $new): void
    {
        $others = array_values(array_filter(self::of($key), fn (string $token): bool => $token !== $old));
        $tokens = $new === null ? $others : [$new, ...$others];
        self::clear($key);
        if ($tokens !== []) {
            $key->setState(DistLockStore::class, $tokens[0]);
        }
        if (count($tokens) > 1) {
            $key->setState(self::EARLIER, array_slice($tokens, 1));
        }
    }

    public static function clear(Key $key): void
    {
        $key->removeState(DistLockStore::class);
        $key->removeState(self::EARLIER);
    }
}
