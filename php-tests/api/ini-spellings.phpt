--TEST--
Ini settings take units, and leftover quotes and misspelt names are pointed out
--FILE--
<?php

use DistLock\Harness\{Expect, Php};

require __DIR__ . '/../support/bootstrap.php';

foreach (['30s' => 30.0, '500ms' => 0.5, ' 1.5 M ' => 90.0, '2h' => 7200.0] as $text => $seconds) {
    Expect::different(false, ini_set('distlock.ttl', $text), $text);
    Expect::different(false, ini_set('distlock.max_wait', $text), $text);
    Expect::same($seconds, (new RedisLock('k'))->__debugInfo()['ttl']);
}
foreach (['s', '30 days', '1,5', '-1s'] as $text) {
    Expect::warns(fn () => Expect::false(ini_set('distlock.ttl', $text)), 'distlock.ttl must');
}
foreach (['redis' => '"redis://a.invalid"', 'path' => "'/run/lock/shop'", 'ttl' => '"30"'] as $name => $text) {
    Expect::warns(fn () => Expect::false(ini_set("distlock.$name", $text)), 'remove the quotes');
}
[, $output] = Php::run(static fn () => new CacheLock('k'), ['distlock.path' => '"\'/run/lock/shop\'"']);
Expect::contains('The ini setting distlock.path starts with a quotation mark', $output);

$script = static fn () => print 'ran';
foreach (['distlock.reddis', 'distlock.TTL', 'distlock_redis', 'DistLock.redis', 'DISTLOCK.PREFIX'] as $name) {
    [$status, $output] = Php::run($script, [$name => 'hunter2', 'display_startup_errors' => 1]);
    Expect::matches('/Warning: +The ini setting "' . $name . '" is unknown.*distlock\.redis.*ran$/s', $output);
    Expect::lacks('hunter2', $output);
    Expect::same(0, $status);
}
Expect::same([0, 'ran'], Php::run($script, ['distlock.ttl' => 5, 'other.ttl' => 5, 'display_startup_errors' => 1]));
echo "done\n";
?>
--EXPECT--
done
