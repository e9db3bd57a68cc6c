--TEST--
After the changelog's steps, the adapters of the release and of this build exclude each other
--ENV--
NEEDS=release mbstring
--FILE--
<?php

use DistLock\Harness\{Backend, Expect, Peer, TempDir};
use DistLock\Session\LockingSessionHandler;
use DistLock\Symfony\DistLockStore;
use DistLock\Tests\Support\{LaravelApp, UnlockedSessions};
use Symfony\Component\Lock\{Key, Lock};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
[$url, $sessions] = [$backend->url(), TempDir::create()];
$table = array_intersect_key($backend->arguments(), ['table' => 0]);
$start = function (string $package, array $ini, string|array $dsn) use ($url, $table, $sessions): Peer {
    $peer = new Peer($ini + ['error_reporting' => E_ALL & ~E_DEPRECATED]);
    $peer->run(function ($own) use ($package, $dsn, $url, $table, $sessions) {
        require "$package/autoload.php";
        require "$package/tests/Support/LaravelApp.php";
        require "$package/tests/Support/UnlockedSessions.php";
        $own->store = new DistLockStore($dsn, ...$table);
        $store = ['driver' => 'distlock', 'cache' => 'array', 'url' => $url] + $table;
        $own->cache = LaravelApp::create(0, ['cache.stores.distlock' => $store])['cache'];
        $own->sessions = new LockingSessionHandler(new UnlockedSessions($sessions), $url, 0.0, null, ...$table);
    });
    return $peer;
};
$old = $start(getenv('DISTLOCK_RELEASE_PACKAGE'), ['extension' => getenv('DISTLOCK_RELEASE_EXTENSION')], $url);
// The stores need no prefix to be set. Symfony's needs +advisory where it had session locks.
$isAdvisory = $backend->has('server !lease');
$new = $start(__DIR__ . '/../../../php', [], $isAdvisory ? str_replace('://', '+advisory://', $url) : $url);

$acquire = fn ($own) => ($own->lock = new Lock($own->key = new Key('a'), $own->store, 60))->acquire();
foreach (['release first' => [$old, $new], 'release second' => [$new, $old]] as $order => [$one, $other]) {
    Expect::same([true, false], [$one->run($acquire), $other->run($acquire)], "Symfony, $order");
    if ($backend->has('lease')) {
        $key = $one->run(fn ($own) => serialize($own->key));
        $other->run(fn ($own) => (new Lock(unserialize($key), $own->store))->release());
        Expect::false($one->run(fn ($own) => $own->lock->isAcquired()), "Symfony's Key, $order");
    }
    $one->run(fn ($own) => $own->lock->release());

    $name = 'session:' . str_repeat('i', 40);
    $one->begin(function ($own) use ($name) {
        $own->cache->lock($name)->get(fn () => [$own->tell(), $own->hear()]);
    });
    $one->hear();
    Expect::false($other->run(fn ($own) => $own->cache->lock($name)->get('time')), "Laravel, $order");
    $one->tell();
    $one->result();
    if ($backend->has('lease')) {
        $owner = $one->run(fn ($own) => ($lock = $own->cache->lock('b', 60))->get() ? $lock->owner() : null);
        Expect::true($other->run(fn ($own) => $own->cache->restoreLock('b', $owner)->release()), "owner, $order");
    }
}

$new->run(fn () => ini_set('distlock.prefix', ''));
$open = function ($own) {
    try {
        return $own->sessions->read('id') !== false;
    } catch (DistLock\TimeoutException) {
        return false;
    }
};
foreach ([[$old, $new], [$new, $old]] as [$one, $other]) {
    Expect::same([true, false], [$one->run($open), $other->run($open)], 'sessions');
    $one->run(fn ($own) => $own->sessions->close());
}
echo "done\n";
?>
--EXPECT--
done
