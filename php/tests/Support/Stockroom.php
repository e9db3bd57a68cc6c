<?php

declare(strict_types=1);

namespace DistLock\Tests\Support;

use DistLock\Harness\MysqlDatabase;
use DistLock\Harness\PgBouncerServer;
use DistLock\Harness\PostgresDatabase;
use DistLock\Harness\TempDir;
use Doctrine\DBAL\Connection as Dbal;
use Doctrine\DBAL\DriverManager;
use Illuminate\Container\Container;
use Illuminate\Database\Capsule\Manager;
use Illuminate\Database\Connection as Laravel;
use Illuminate\Database\DatabaseTransactionsManager;
use Illuminate\Events\Dispatcher;

/** An application's database with a table of sales. It can be passed to another process. */
final class Stockroom
{
    /** @var array<string, self> */
    private static array $rooms = [];

    /** @var list<PgBouncerServer> */
    private static array $poolers = [];

    private function __construct(
        public readonly string $driver,
        private readonly string $name,
        private readonly int $port = 0,
    ) {
    }

    /** @param string $kind mysql, sqlite, sqlite-wal, pgsql or pgbouncer, the last two also with a colon and a level */
    public static function empty(string $kind): self
    {
        $room = self::$rooms[$kind] ??= self::create(...explode(':', $kind));
        $room->pdo()->exec('DELETE FROM sales');
        return $room;
    }

    /** Runs a statement on a connection of any library, and returns the first value of a SELECT. */
    public static function query(\PDO|Dbal|Laravel $connection, string $sql): mixed
    {
        $isRead = str_starts_with($sql, 'SELECT');
        return match (true) {
            $connection instanceof Dbal => $isRead ? $connection->fetchOne($sql) : $connection->executeStatement($sql),
            $connection instanceof Laravel => $isRead
                ? current((array) $connection->selectOne($sql))
                : $connection->unprepared($sql),
            default => $isRead ? $connection->query($sql)->fetchColumn() : $connection->exec($sql),
        };
    }

    /** Numbers the sale by counting. No database notices when two transactions do that at once. */
    public static function sell(\PDO|Dbal|Laravel $connection, ?\Closure $meanwhile = null): int
    {
        $number = self::query($connection, 'SELECT COUNT(*) FROM sales') + 1;
        $meanwhile?->__invoke();
        self::query($connection, "INSERT INTO sales VALUES ($number)");
        return $number;
    }

    /** @return list<int> the committed sales */
    public function sales(): array
    {
        $rows = $this->pdo()->query('SELECT n FROM sales ORDER BY n');
        return array_map(intval(...), $rows->fetchAll(\PDO::FETCH_COLUMN));
    }

    /** @param string $library pdo, silent-pdo, doctrine, doctrine-native or laravel */
    public function connect(string $library): \PDO|Dbal|Laravel
    {
        return match ($library) {
            'pdo' => $this->pdo(),
            'silent-pdo' => $this->pdo([\PDO::ATTR_ERRMODE => \PDO::ERRMODE_SILENT]),
            'doctrine' => $this->doctrine("pdo_$this->driver"),
            'doctrine-native' => $this->doctrine(strtr($this->driver, ['mysql' => 'mysqli', 'lite' => 'lite3'])),
            'laravel' => $this->laravel(),
        };
    }

    public function pdo(array $options = []): \PDO
    {
        return $this->driver === 'sqlite' ? new \PDO("sqlite:$this->name", options: $options) : new \PDO(
            "$this->driver:host=127.0.0.1;port=$this->port;dbname=$this->name",
            $this->user(),
            options: $options + [\PDO::ATTR_EMULATE_PREPARES => true],
        );
    }

    public function laravel(array $settings = []): Laravel
    {
        $container = new Container();
        $container->instance('db.transactions', new DatabaseTransactionsManager());
        $manager = new Manager($container);
        $manager->setEventDispatcher(new Dispatcher($container));
        $manager->addConnection($settings + $this->laravelSettings());
        return $manager->getConnection();
    }

    public function laravelSettings(): array
    {
        $server = ['host' => '127.0.0.1', 'port' => $this->port, 'username' => $this->user(), 'password' => ''];
        return ['driver' => $this->driver, 'database' => $this->name] + $server;
    }

    /** For a lock on the same database. */
    public function url(): string
    {
        return "$this->driver://{$this->user()}@127.0.0.1:$this->port/$this->name";
    }

    private function doctrine(string $driver): Dbal
    {
        $server = ['host' => '127.0.0.1', 'port' => $this->port, 'dbname' => $this->name, 'user' => $this->user()];
        return DriverManager::getConnection(['driver' => $driver, 'path' => $this->name] + $server);
    }

    private function user(): string
    {
        return $this->driver === 'mysql' ? 'root' : 'postgres';
    }

    private static function create(string $kind, ?string $level = null): self
    {
        if (str_starts_with($kind, 'sqlite')) {
            $room = new self('sqlite', TempDir::create() . '/shop.sqlite');
            $room->pdo()->exec('PRAGMA journal_mode = ' . ($kind === 'sqlite' ? 'DELETE' : 'WAL'));
        } else {
            $database = $kind === 'mysql' ? MysqlDatabase::fresh() : PostgresDatabase::fresh();
            if ($level !== null) {
                $database->pdo()->exec("ALTER DATABASE $database->name SET default_transaction_isolation = '$level'");
            }
            $server = $kind === 'pgbouncer' ? self::$poolers[] = new PgBouncerServer($database) : $database;
            $room = new self($kind === 'mysql' ? 'mysql' : 'pgsql', $database->name, $server->port);
        }
        $room->pdo()->exec('CREATE TABLE sales (n INT NOT NULL)');
        return $room;
    }
}
