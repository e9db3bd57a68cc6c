<?php

declare(strict_types=1);

namespace DistLock\Harness;

/**
 * Starts each slow server once per run, when the first test asks for it. The runner answers on a
 * unix socket that DISTLOCK_SHARED_SERVERS names; with no runner, a process starts its own.
 */
final class SharedServers
{
    /** @var array<class-string, SqlServer|EtcdCluster> */
    private static array $running = [];

    public readonly string $path;

    /** @var resource */
    private mixed $listener;

    public function __construct()
    {
        $this->path = TempDir::create() . '/servers.sock';
        $this->listener = stream_socket_server("unix://$this->path");
    }

    /** @param class-string<SqlServer|EtcdCluster> $class */
    public static function port(string $class): int
    {
        $path = getenv('DISTLOCK_SHARED_SERVERS');
        if (!$path) {
            return self::started($class)->port;
        }
        $runner = stream_socket_client("unix://$path");
        stream_set_timeout($runner, (int) (6 * Clock::patience()));
        fwrite($runner, "$class\n");
        $answer = stream_get_contents($runner);
        return is_numeric($answer) ? (int) $answer : throw new \RuntimeException("No $class: $answer");
    }

    public function serveWhileRunning(Process $tests): void
    {
        while ($tests->isRunning()) {
            if ($test = @stream_socket_accept($this->listener, 0.1)) {
                try {
                    $answer = self::started(trim((string) fgets($test)))->port;
                } catch (\Throwable $error) {
                    $answer = $error->getMessage();
                }
                @fwrite($test, (string) $answer);
                // Closing is not enough: a server that was just started inherited the socket.
                stream_socket_shutdown($test, STREAM_SHUT_RDWR);
            }
        }
    }

    private static function started(string $class): SqlServer|EtcdCluster
    {
        return self::$running[$class] ??= match ($class) {
            MysqlServer::class => new MysqlServer(),
            PostgresServer::class => new PostgresServer(),
            EtcdCluster::class => new EtcdCluster(),
        };
    }
}
