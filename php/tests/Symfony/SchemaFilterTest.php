<?php

declare(strict_types=1);

namespace DistLock\Tests\Symfony;

use DistLock\Tests\Support\Partner;
use DistLock\Tests\Support\Shop;
use DistLock\Tests\Support\Stockroom;
use DistLock\Tests\Support\SymfonyApp;
use DistLock\Tests\Support\TestCase;

final class SchemaFilterTest extends TestCase
{
    /**
     * @testWith ["mysql", null]
     *           ["pgsql", "our_locks"]
     */
    public function testDoctrineDoesNotSeeTheLockTable(string $kind, ?string $table): void
    {
        $room = Stockroom::empty($kind);
        $lock = ['default' => $room->url(), 'invoice' => 'flock'];
        $app = new SymfonyApp(['framework' => ['lock' => $lock], 'distlock' => ['table' => $table]]);
        $app->service(Shop::class)->locks->for($this->key)->synchronized(fn () => null);
        $connection = $room->connect('doctrine');
        $tables = fn () => $connection->createSchemaManager()->listTableNames();
        self::assertContains($table ?? 'distlock_locks', $tables());
        // What DoctrineBundle does with the tag.
        $connection->getConfiguration()->setSchemaAssetsFilter(...$app->service(Partner::class)->schemaFilters);
        self::assertNotContains($table ?? 'distlock_locks', $tables());
        self::assertContains('sales', $tables());
    }
}
