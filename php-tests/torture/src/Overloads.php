<?php

declare(strict_types=1);

namespace DistLock\Torture;

use DistLock\BackendException;
use DistLock\Harness\{Clock, MemcachedServer, MysqlServer, Port, PostgresServer, RedisServer, Server};

/** Faults of a server that is up: it is full, out of connections, or refuses for a while. See Faults. */
final class Overloads
{
    public function __construct(private readonly Rig $rig)
    {
    }

    /**
     * @param list<Server> $nodes of one kind
     * @param \Closure(): mixed $dropClients makes the workers connect again
     * @return array<string, \Closure(): \Generator>
     */
    public function of(array $nodes, \Closure $dropClients): array
    {
        $faults = match (true) {
            $nodes[0] instanceof RedisServer => [
                'server full' => fn (Server $node) => self::configure($node, 'maxmemory', 1),
                'out of connections' => fn (Server $node) => self::configure($node, 'maxclients', 1),
                'writes refused' => fn (Server $node) => self::configure($node, 'min-replicas-to-write', 9),
                'busy with a script' => self::runEndlessScript(...),
            ],
            $nodes[0] instanceof MemcachedServer => [
                'server full' => $this->fillMemcached(...),
                'out of connections' => self::crowdMemcached(...),
            ],
            $nodes[0] instanceof MysqlServer => [
                ...($this->rig->backend->has('lease') ? ['table full' => self::refuseRows(...)] : []),
                'out of connections' => self::crowdMysql(...),
                'read-only' => self::sql('SET GLOBAL read_only = 1', 'SET GLOBAL read_only = 0'),
                'writes stalled' => self::sql('FLUSH TABLES WITH READ LOCK', 'UNLOCK TABLES'),
            ],
            $nodes[0] instanceof PostgresServer => [
                'server full' => self::fillLockTable(...),
                'out of connections' => self::role('CONNECTION LIMIT 0', 'CONNECTION LIMIT -1'),
                'logins refused' => self::role('NOLOGIN', 'LOGIN'),
            ],
        };
        // Each of the above breaks a node, and returns its repair.
        $lasting = fn (\Closure $break) => function () use ($break, $nodes, $dropClients): \Generator {
            [$seconds, $dropsClients] = [Dice::between(0.1, 2) * Jobs::LEASE, Dice::oneIn(2)];
            $repair = $break(Dice::pick($nodes));
            $dropsClients && $dropClients();
            yield $seconds;
            $repair();
        };
        return array_map($lasting, $faults);
    }

    /** Takes every free slot of the shared-memory table. */
    public function fillTable(): \Generator
    {
        $locks = [];
        try {
            do {
                $locks[] = $lock = $this->rig->backend->lock('filler ' . count($locks));
                // This takes seconds, in which the other lanes go on.
                count($locks) % 256 || yield 0;
            } while ($lock->tryLock());
        } catch (BackendException) {
            yield Dice::between(0.1, 1);
        }
    }

    private static function configure(RedisServer $node, string $setting, int $value): \Closure
    {
        $admin = $node->client();
        [, $before] = $admin->call('CONFIG', 'GET', $setting);
        $admin->call('CONFIG', 'SET', $setting, $value);
        return fn () => $admin->call('CONFIG', 'SET', $setting, $before);
    }

    private static function runEndlessScript(RedisServer $node): \Closure
    {
        $node->call('CONFIG', 'SET', 'lua-time-limit', 10);
        $scripts = fn () => substr_count($node->log(), 'low script detected');
        $before = $scripts();
        $client = Port::connect($node->port);
        fwrite($client, "EVAL 'while true do end' 0\r\n");
        Clock::until(fn () => $scripts() > $before, 'the server to be busy');
        return function () use ($node, $client): void {
            $node->call('SCRIPT', 'KILL');
            fgets($client);
            $node->call('CONFIG', 'SET', 'lua-time-limit', 5000);
        };
    }

    private function fillMemcached(MemcachedServer $node): \Closure
    {
        $lockBytes = strlen($this->rig->backend->nameOf(Jobs::KEYS[0]) . ':' . gethostname() . ':' . getmypid()) + 36;
        $fillers = $node->fill($lockBytes);
        $delete = fn (int $number) => sprintf('delete %08x noreply', $number);
        return fn () => $node->call(implode("\r\n", array_map($delete, range(0, $fillers))));
    }

    private static function crowdMemcached(MemcachedServer $node): \Closure
    {
        $sockets = array_filter(array_map(fn () => Port::connect($node->port), range(1, Rig::MEMCACHED_CONNECTIONS)));
        // Closing is not enough: workers that started meanwhile inherited them.
        return fn () => array_map(fn (mixed $socket) => @stream_socket_shutdown($socket, STREAM_SHUT_RDWR), $sockets);
    }

    /** InnoDB is full only when its disk is, so a trigger raises that error. */
    private static function refuseRows(MysqlServer $node): \Closure
    {
        Clock::until(fn () => $node->pdo()->query('SHOW TABLES')->fetch(), 'a worker to make the table');
        return self::sql(
            "CREATE TRIGGER no_room BEFORE INSERT ON locks FOR EACH ROW
                SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = 1114, MESSAGE_TEXT = 'The table ''locks'' is full'",
            'DROP TRIGGER no_room',
        )($node);
    }

    private static function crowdMysql(MysqlServer $node): \Closure
    {
        // Ten is the lowest limit, and these sessions alone reach it.
        $sessions = array_map($node->pdo(...), range(1, 10));
        $sessions[0]->exec('SET @before = @@max_connections; SET GLOBAL max_connections = 10');
        return fn () => $sessions[0]->exec('SET GLOBAL max_connections = @before');
    }

    private static function fillLockTable(PostgresServer $node): \Closure
    {
        $session = $node->pdo();
        try {
            $session->exec('SELECT pg_advisory_lock(1, number) FROM generate_series(1, 1000000) AS number');
        } catch (\PDOException $error) {
            str_contains($error->getMessage(), 'out of shared memory') || throw $error;
        }
        return fn () => $session->exec('SELECT pg_advisory_unlock_all()');
    }

    private static function role(string $break, string $repair): \Closure
    {
        return self::sql('ALTER ROLE ' . Rig::USER . " $break", 'ALTER ROLE ' . Rig::USER . " $repair");
    }

    private static function sql(string $break, string $repair): \Closure
    {
        return function (MysqlServer|PostgresServer $node) use ($break, $repair): \Closure {
            $session = $node->pdo();
            $session->exec($break);
            return fn () => $session->exec($repair);
        };
    }
}
