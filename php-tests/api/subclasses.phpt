--TEST--
Userland subclasses can add state and override methods
--FILE--
<?php

use DistLock\Harness\{Expect, RedisServer};

require __DIR__ . '/../support/bootstrap.php';

final class OrderLock extends RedisLock
{
    public array $log = [];

    public function __construct(public readonly int $order, string $server)
    {
        parent::__construct("order:$order", $server, ttl: 600);
    }

    public function lock(?float $wait = null): bool
    {
        $this->log[] = 'lock';
        return parent::lock($wait);
    }

    public function __destruct()
    {
        $GLOBALS['heldInDestructor'] = $this->isHeld();
    }
}

$redis = new RedisServer();
$lock = new OrderLock(42, $redis->url());
Expect::true($lock->lock());
Expect::same([42, ['lock'], $lock->token()], [$lock->order, $lock->log, $redis->get('lock:order:42')]);
Expect::same($lock, $lock->synchronized(fn (OrderLock $given) => $given));
Expect::contains('[order] => 42', print_r($lock, true));

unset($lock);
Expect::true($heldInDestructor);
Expect::same(null, $redis->get('lock:order:42'));
echo "done\n";
?>
--EXPECT--
done
