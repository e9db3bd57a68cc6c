--TEST--
The scripts mean the same in Lua 5.1 and 5.4
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, LuaFrontServer, RedisServer};

require __DIR__ . '/../support/bootstrap.php';

$redis = new RedisServer();
foreach (['5.1' => $redis->url(), '5.4' => (new LuaFrontServer($redis))->url()] as $lua => $url) {
    $backend = new Backend('redis', ["$url?timeout=30"], [$redis]);
    $seconds = fn () => $redis->call('PTTL', 'key') / 1000;

    // As text, "900000" is above "6000000".
    foreach ([['lock', 1], ['lockShared', 1], ['lock', 2]] as [$take, $permits]) {
        $case = "$take with $permits in Lua $lua";
        $lock = $backend->lock('key', ttl: 900, permits: $permits);
        Expect::true($lock->$take() && $lock->extend(6000), $case);
        Expect::between(5900, 6001, $seconds(), $case);
        Expect::true($lock->extend(200), $case);
        Expect::between(100, 201, $seconds(), $case);
        Expect::true($lock->resume($lock->detach(3000), keepToken: true), $case);
        Expect::between(2800, 3000, $lock->remaining(), $case);
        Expect::true($lock->resume($lock->detach(INF)), $case);
        Expect::between(800, 901, $seconds(), $case);
        Expect::true($lock->extend(INF) && $lock->isHeld(), $case);
        Expect::same(-1, $redis->call('PTTL', 'key'), $case);
        Expect::true($lock->unlock(), $case);
    }

    $writer = $backend->lock('key', ttl: 900);
    $writer->lock();
    $fence = $writer->fence();
    Expect::between(time() - 600, time() + 1, $fence / 1e6, $lua);
    Expect::same($writer->token(), $backend->lock('key')->holder()->token, $lua);
    $readers = [$backend->remoteLock('key', ttl: 900), $backend->remoteLock('key', ttl: 900)];
    foreach ($readers as $reader) {
        $reader->begin('lockShared', Clock::patience());
    }
    $queued = fn () => array_sum(array_map(fn ($key) => $redis->call('ZCARD', $key), $redis->call('KEYS', '*queue*')));
    Clock::until(fn () => $queued() === 2, 'both readers to queue');
    Expect::true($writer->demote() && $readers[0]->result() && $readers[1]->result(), $lua);
    Expect::false($writer->promote(0.1) || $backend->canLock('key', 0.1), $lua);
    Expect::true($readers[0]->unlock() && $readers[1]->unlock() && $writer->promote(Clock::patience()), $lua);
    Expect::true($writer->fence() > $fence, $lua);
    Expect::true($backend->lock('key')->forceUnlock() && $backend->canLock('key'), $lua);
    Expect::lost($writer, $lua);
}
echo "done\n";
?>
--EXPECT--
done
