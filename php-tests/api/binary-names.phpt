--TEST--
The keys of a list of servers or locks may be any bytes
--FILE--
<?php

use DistLock\{Lock, MultiLock};
use DistLock\Harness\{Expect, TempDir};

require __DIR__ . '/../support/bootstrap.php';

ini_set('distlock.path', TempDir::create());

$members = ["caf\xe9" => new CacheLock('a'), "\xff" => new CacheLock('b')];
$counts = fn () => array_map(fn (Lock $member) => $member->holdCount(), array_values($members));
Expect::same([1, 1], (new MultiLock(...$members))->synchronized($counts));
Expect::contains('a.invalid', (new RedLock('k', ["\xff" => 'a.invalid']))->__debugInfo()['server']);
Expect::throws(Error::class, fn () => Lock::for('k', 'file://', ...["\xff" => 1]), 'Unknown named parameter');
echo "done\n";
?>
--EXPECT--
done
