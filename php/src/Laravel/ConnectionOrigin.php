<?php

declare(strict_types=1);

namespace DistLock\Laravel;

use DistLock\Support\Secret;
use Illuminate\Database\Connection;

/**
 * The settings that one PDO was made from. It lives as long as that PDO.
 *
 * A Connection cannot tell them: reconnect() gives it a PDO with the new settings, and getConfig() keeps the old.
 *
 * @internal
 */
final class ConnectionOrigin
{
    /** @var ?\WeakMap<object, self> by PDO, and by the closure that stands for one until its first use */
    private static ?\WeakMap $known = null;

    /** @var Secret<array<string, mixed>> */
    private readonly Secret $settings;

    /** @var ?\WeakReference<Connection> set once locks are taken with these settings */
    private ?\WeakReference $user = null;

    private function __construct(Connection $connection)
    {
        // With "read" and "write", these are the settings for writing.
        /** @var array<string, mixed> $settings */
        $settings = $connection->getConfig();
        $this->settings = new Secret($settings);
    }

    /** Laravel raises no event for DB::purge(), after which no session may be left in that database. */
    public function __destruct()
    {
        // The end of a request destroys this object too, and the next request wants the connections.
        $connection = $this->user?->get();
        if ($connection !== null && $connection->getRawPdo() === null && extension_loaded('distlock')) {
            \DistLock\closeIdleConnections();
        }
    }

    /** For a connection that has just been made. */
    public static function record(Connection $connection): void
    {
        $connect = $connection->getRawPdo();
        if ($connect instanceof \Closure) {
            $origin = new self($connection);
            $connectAndRecord = static function () use ($connect, $origin): object {
                /** @var \PDO $pdo */
                $pdo = $connect();
                self::known()->offsetSet($pdo, $origin);
                return $pdo;
            };
            // @mago-expect analysis:template-constraint-violation,invalid-argument (a closure is an object)
            self::known()->offsetSet($connectAndRecord, $origin);
            $connection->setPdo($connectAndRecord);
        }
    }

    /** Where locks go to be beside the connection's data. Null for a database that distlock has no backend for. */
    public static function url(Connection $connection): ?string
    {
        /** @var object $pdo */
        $pdo = $connection->getRawPdo();
        $origin = self::known()[$pdo] ??= new self($connection);
        $origin->user = \WeakReference::create($connection);
        return DatabaseSettings::url($origin->settings->reveal());
    }

    /** @return \WeakMap<object, self> */
    private static function known(): \WeakMap
    {
        return self::$known ??= new \WeakMap();
    }
}
