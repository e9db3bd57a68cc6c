--TEST--
No message shows a part of a password, or a token that a server quotes
--ENV--
NEEDS=mysql postgres
--FILE--
<?php

use DistLock\{BackendException, Lock};
use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../support/bootstrap.php';

$unescaped = [
    'redis://a.invalid?auth=a&hunter2',
    'mysql://a.invalid/shop?password=a&hunter2=b',
    'mysql:host=a.invalid;password=a;hunter2=b',
    'pgsql:host=a.invalid password=a hunter2=b',
    'etcd://a.invalid?user=app&password=a&hunter2',
];
foreach ($unescaped as $url) {
    $error = Expect::throws(ValueError::class, fn () => Lock::for('key', $url), 'right after a password');
    Expect::lacks('hunter2', $error->getMessage());
}

// The triggers stand for a server or a proxy that quotes the statement that it refuses.
$triggers = [
    'mysql-table' => "CREATE TRIGGER echo BEFORE INSERT ON echoing FOR EACH ROW BEGIN
        DECLARE text VARCHAR(128) DEFAULT CONCAT('refused near x', CHAR(39), LOWER(HEX(NEW.token)));
        SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = text; END",
    'postgres-table' => "CREATE FUNCTION echo() RETURNS trigger LANGUAGE plpgsql AS
        'BEGIN RAISE ''refused near %'', NEW.token; END';
        CREATE TRIGGER echo BEFORE INSERT ON echoing FOR EACH ROW EXECUTE FUNCTION echo()",
];
foreach ($triggers as $name => $trigger) {
    $database = Backend::start($name)->stores[0];
    $lock = Lock::for('key', $database->url(), table: 'echoing', token: 'hunter2');
    Expect::false($lock->isLocked());
    $database->pdo()->exec($trigger);
    $error = Expect::throws(BackendException::class, $lock->tryLock(...), 'refused near');
    Expect::lacks(bin2hex('hunter2'), $error->getMessage());
}
echo "done\n";
?>
--EXPECT--
done
