--TEST--
An entry names the innermost frame outside vendor/ and the request without its query, unless distlock.activity is off
--ENV--
NEEDS=fpm
--FILE--
<?php

use DistLock\Harness\{Expect, FastCgiRequest, FpmPool, TempDir};
use DistLock\TimeoutException;

use function DistLock\activity;

require __DIR__ . '/../support/bootstrap.php';

ini_set('distlock.path', $path = TempDir::create());
mkdir(($app = realpath(TempDir::create())) . '/vendor');
file_put_contents("$app/vendor/take.php", '<?php function take($lock) { array_map([$lock, "lock"], [1]); }');
require "$app/vendor/take.php";
$origins = fn () => array_map(fn ($one) => [$one->file, $one->line], activity());

$lock = new CacheLock('k');
take($lock) ?? Expect::same([[__FILE__, __LINE__]], $origins());
$fiber = new Fiber(fn () => (new CacheLock('f'))->synchronized(fn () => Fiber::suspend(__LINE__)));
Expect::same([__FILE__, $fiber->start()], $origins()[1]);
Expect::different(...array_column(activity(), 'owner'));
$fiber->resume();

ini_set('distlock.activity', 0);
Expect::same([[null, null]], $origins());
Expect::same([null, null], [activity()[0]->request, (new CacheLock('k'))->holder()->file]);
$timeout = Expect::throws(TimeoutException::class, fn () => (new CacheLock('k'))->synchronized(fn () => 1, 0));
Expect::lacks(__FILE__, $timeout->getMessage());
$lock = new CacheLock('unnamed');
$lock->lock();
ini_set('distlock.activity', 1);
Expect::same([['unnamed', null, null]], array_map(fn ($one) => [$one->key, $one->file, $one->request], activity()));
$lock->unlock();

file_put_contents("$app/index.php", '<?php $lock = new CacheLock("k"); $lock->lock();
    echo DistLock\activity()[0]->request, " ", DistLock\activity()[0]->file;');
$pool = new FpmPool(1, ['distlock.path' => $path]);
foreach (['/cart/7', '/checkout'] as $page) {
    $server = ['REQUEST_METHOD' => 'GET', 'SCRIPT_NAME' => '/index.php', 'REQUEST_URI' => "$page?secret=1"];
    $request = new FastCgiRequest($pool->port, "$app/index.php", '', $server);
    Expect::same("GET $page $app/index.php", $request->output());
}
echo "done\n";
?>
--EXPECT--
done
