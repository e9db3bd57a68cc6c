--TEST--
Data under a lock's name is never read, and keys that never end are an error
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Backend, EtcdProxy, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('etcd');
[$store, $etcd] = [$backend->stores[0], $backend->stores[0]->client()];
$put = fn (string $name, int $bytes) => ['request_put' => [
    'key' => base64_encode("{$store->path}order/$name"),
    'value' => base64_encode(str_repeat('x', $bytes)),
]];
[$lock, $waiter] = [$backend->lock('order', ttl: 600), $backend->remoteLock('order')];
Expect::true($lock->lock());
$etcd->call('kv/txn', ['success' => array_map(fn (int $id) => $put("$id", 8192), range(1, 110))]);
$etcd->call('kv/txn', ['success' => [$put('archive', 900_000)]]);
Expect::false($backend->canLock('order'));
Expect::same($lock->token(), $backend->lock('order')->holder()->token);
Expect::same(['order'], array_column([...DistLock\locks($store->url())], 'key'));
$waiter->beginWait('lock');
Expect::true($lock->unlock() && $waiter->result() && $waiter->unlock());
Expect::true($lock->tryLock() && $lock->unlock());

$proxy = new EtcdProxy($store);
$page = function (array $pair) {
    $pair['key'] = base64_encode($pair['key']);
    return ['header' => ['revision' => '9'], 'kvs' => [$pair], 'count' => '1'];
};

// Since 3.7, a range without values has no leases. etcd's own mutex must still count as a holder.
$lease = $etcd->call('lease/grant', ['TTL' => 600])['ID'];
$mutex = "{$store->path}job/" . dechex((int) $lease);
$revision = $etcd->call('kv/put', ['key' => base64_encode($mutex), 'lease' => $lease])['header']['revision'];
$reply = $page(['key' => $mutex, 'create_revision' => $revision, 'mod_revision' => $revision]);
$proxy->replaceReply('/kv\/range.*"keys_only":true/', [200, json_encode($reply)]);
Expect::true($proxy->backend->lock('job')->isLocked());
Expect::same(['job'], array_column([...DistLock\locks($proxy->backend->urls[0])], 'key'));
$etcd->call('kv/lease/revoke', ['ID' => $lease]);

$reply = $page(['key' => "{$store->path}job/data", 'create_revision' => '9']) + ['more' => true];
$proxy->replaceReply('/kv\/range/', [200, json_encode($reply)]);
$endless = $proxy->backend->withOptions('timeout=1');
Expect::throws(BackendException::class, $endless->lock('job')->isLocked(...), 'did not end');
Expect::throws(BackendException::class, fn () => [...DistLock\locks($endless->urls[0])], 'the same keys');
echo "done\n";
?>
--EXPECT--
done
