--TEST--
Locks work in shutdown functions and destructors, and are released afterwards
--ENV--
NEEDS=fpm
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, FpmPool, Php};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$page = function () use ($backend) {
    $take = function ($key) use ($backend) {
        $lock = $GLOBALS['kept'][] = $backend->lock($key, ttl: 3600);
        echo $key, $lock->tryLock() ? ' taken, ' : ' busy, ';
    };
    $take('early');
    register_shutdown_function(function () use ($take) {
        echo $GLOBALS['kept'][0]->isHeld() ? 'early held, ' : 'early gone, ';
        $take('shutdown');
    });
    $GLOBALS['object'] = new class ($take) {
        public function __construct(private $take)
        {
        }

        public function __destruct()
        {
            ($this->take)('destructor');
        }
    };
};
$expected = 'early taken, early held, shutdown taken, destructor taken, ';

$pool = new FpmPool();
Expect::same($expected, $pool->run($page));
Expect::same($expected, $pool->run($page), 'the next request on that worker');
$pool->run(fn () => null);
Expect::same([0, $expected], Php::run($page));
foreach (['early', 'shutdown', 'destructor'] as $key) {
    Expect::true($backend->canLock($key, Clock::scaled(5)), $key);
}
echo "done\n";
?>
--EXPECT--
done
