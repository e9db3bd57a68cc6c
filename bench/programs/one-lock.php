<?php

declare(strict_types=1);

// A page that takes one lock on Redis and releases it. It loads only the part of a framework that locks.

use DistLock\Laravel\DistLockStore as OurLaravelStore;
use DistLock\Support\LockSource;
use DistLock\Symfony\DistLockStore as OurSymfonyStore;
use Illuminate\Cache\{ArrayStore, RedisStore as LaravelStore};
use Illuminate\Redis\RedisManager;
use Symfony\Component\Lock\{LockFactory, Store\RedisStore as SymfonyStore};

['CONTENDER' => $contender, 'PORT' => $port, 'CA' => $authority] = $_SERVER;
$url = $authority ? "rediss://127.0.0.1:$port?tls_ca=$authority" : "redis://127.0.0.1:$port";
$host = $authority ? 'tls://127.0.0.1' : '127.0.0.1';
$context = $authority ? ['stream' => ['cafile' => $authority]] : [];
$persistent = str_ends_with($contender, '-persistent');

set_include_path('/usr/share/php');
if (str_starts_with($contender, 'distlock-')) {
    require __DIR__ . '/../../php/autoload.php';
}
if (str_contains($contender, 'symfony')) {
    require_once 'Symfony/Component/Lock/autoload.php';
    if ($contender === 'distlock-symfony') {
        $store = new OurSymfonyStore($url);
    } else {
        $redis = new Redis();
        $redis->{$persistent ? 'pconnect' : 'connect'}($host, (int) $port, 0, null, 0, 0, $context);
        $store = new SymfonyStore($redis);
    }
    $lock = (new LockFactory($store))->createLock('order:42');
    $isDone = $lock->acquire();
    $lock->release();
} elseif (str_contains($contender, 'laravel')) {
    require_once 'Illuminate/Cache/autoload.php';
    require_once 'Illuminate/Redis/autoload.php';
    $connection = compact('host', 'port', 'context', 'persistent');
    $store = $contender === 'distlock-laravel'
        ? new OurLaravelStore(new ArrayStore(), new LockSource($url))
        : new LaravelStore(new RedisManager(null, 'phpredis', ['default' => $connection]));
    $lock = $store->lock('order:42', 30);
    $isDone = $lock->get() && $lock->release();
} elseif ($contender === 'distlock') {
    $lock = new RedisLock('order:42', $url);
    $isDone = $lock->lock() && $lock->unlock();
}
echo ($isDone ?? true) ? 'done' : 'refused';
