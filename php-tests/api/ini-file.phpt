--TEST--
A bad value in php.ini fails where it is used, and never falls back to the default
--INI--
distlock.redis=a.invalid:x
distlock.prefix="~distlock~"
distlock.ttl=soon
distlock.max_wait=-1
--FILE--
<?php

use DistLock\Harness\Expect;

require __DIR__ . '/../support/bootstrap.php';

$repairs = ['prefix' => 'p:', 'ttl' => '5', 'max_wait' => '1'];
foreach ($repairs as $setting => $good) {
    Expect::throws(ValueError::class, fn () => new CacheLock('k'), "The ini setting distlock.$setting must");
    ini_set("distlock.$setting", $good);
}
Expect::same('k', (new CacheLock('k'))->key());
Expect::throws(ValueError::class, fn () => new RedisLock('k'), 'The ini setting distlock.redis has a bad port');
echo "done\n";
?>
--EXPECT--
done
