--TEST--
var_dump() shows the settings, the hold, and the properties of a subclass
--FILE--
<?php

use DistLock\Harness\TempDir;

require __DIR__ . '/../support/bootstrap.php';

class JobLock extends CacheLock
{
    private int $job = 7;
}

$lock = new JobLock('k', TempDir::create(), prefix: 'p:');
$lock->lockShared();
var_dump(new DistLock\MultiLock($lock));
var_dump((new ReflectionClass(RedisLock::class))->newInstanceWithoutConstructor());
?>
--EXPECTF--
object(DistLock\MultiLock)#%d (1) {
  ["locks"]=>
  array(1) {
    [0]=>
    object(JobLock)#%d (10) {
      ["job":"JobLock":private]=>
      int(7)
      ["key"]=>
      string(1) "k"
      ["prefix"]=>
      string(2) "p:"
      ["backend"]=>
      string(4) "file"
      ["server"]=>
      string(%d) "%s/distlock-%x"
      ["ttl"]=>
      NULL
      ["renew"]=>
      bool(false)
      ["held"]=>
      string(6) "shared"
      ["holdCount"]=>
      int(1)
      ["remaining"]=>
      NULL
    }
  }
}
object(RedisLock)#%d (0) {
}
