<?php

declare(strict_types=1);

namespace DistLock\Laravel;

use Illuminate\Database\Connectors\ConnectionFactory;

/**
 * Wraps the application's factory of database connections, to note the ConnectionOrigin of each.
 *
 * @internal
 */
final class RecordingConnectionFactory extends ConnectionFactory
{
    public function __construct(private readonly ConnectionFactory $factory)
    {
        parent::__construct($factory->container);
    }

    /**
     * @param array<mixed> $config
     * @param ?string $name
     */
    public function make(#[\SensitiveParameter] array $config, mixed $name = null): mixed
    {
        $connection = $this->factory->make($config, $name);
        ConnectionOrigin::record($connection);
        return $connection;
    }

    /** @param array<mixed> $config */
    public function createConnector(#[\SensitiveParameter] array $config): mixed
    {
        return $this->factory->createConnector($config);
    }

    /** @param list<mixed> $arguments */
    public function __call(string $method, array $arguments): mixed
    {
        // @mago-expect analysis:string-member-selector (the methods of another package's factory are unknown)
        return $this->factory->$method(...$arguments);
    }
}
