<?php

declare(strict_types=1);

namespace DistLock\Symfony\Bundle;

use Doctrine\DBAL\Schema\AbstractAsset;

/**
 * Hides distlock's tables from Doctrine's schema tools, which would otherwise write a migration that drops them.
 *
 * @internal
 */
final class SchemaFilter
{
    public function __construct(private readonly string $table)
    {
    }

    /** @return bool whether Doctrine may see it */
    public function __invoke(AbstractAsset|string $asset): bool
    {
        $name = self::withoutSchema(is_string($asset) ? $asset : $asset->getName());
        return $name !== self::withoutSchema($this->table) && !str_starts_with($name, 'distlock_');
    }

    private static function withoutSchema(string $name): string
    {
        return strtolower(trim(substr((string) strrchr(".$name", '.'), 1), '"`'));
    }
}
