--TEST--
EtcdLock takes the endpoints as etcd users write them, and check() tries each
--FILE--
<?php

use DistLock\Lock;
use DistLock\Harness\{Backend, EtcdCluster, Expect, Port};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('etcd');
[$store, $dead] = [$backend->stores[0], '127.0.0.1:' . Port::reserve()];
[$member, $path] = ["127.0.0.1:$store->port", rtrim($store->path, '/')];
($lock = $backend->lock('key'))->lock();
foreach (["$dead,$member$path", "http://$dead/, http://$member$path/", " ETCD://$dead , $member$path\n"] as $url) {
    Expect::same($lock->token(), (new EtcdLock('key', $url))->holder()?->token, $url);
}
$list = ["etcd://$dead", "etcd://$member$path"];
foreach (["etcd://$dead,$member$path", implode(',', $list), $list] as $url) {
    Expect::same($lock->token(), Lock::for('key', $url)->holder()?->token, json_encode($url));
}
Expect::throws(ValueError::class, fn () => Lock::for('key', "etcd://$member,redis://$dead"), 'one URL');
ini_set('distlock.etcd', "etcd://$member");
Expect::true((new EtcdLock('key', prefix: "$path/"))->isLocked(), 'a path is a prefix');

Expect::same([], DistLock\check($backend->url()));
Expect::matches("/^$dead: .*refused[^\n]*$/", implode("\n", DistLock\check("etcd://$member,$dead$path")));
$stranger = '127.0.0.1:' . (new EtcdCluster(1, election: 0.5))->port;
$mixed = Lock::for('key', "etcd://$member,$stranger");
Expect::throws(DistLock\BackendException::class, $mixed->tryLock(...), 'different clusters');

$refused = [
    "redis://$dead" => 'must be an etcd cluster',
    'etcd://' => 'must name a host',
    "etcd://app@$dead" => 'both a user and a password',
    "etcd://$dead?nonsense=1" => 'unknown option',
    "etcd://$dead,etcds://$member" => 'one URL',
    "etcd://$dead/a,etcd://$member/b" => 'one URL',
];
foreach ($refused as $url => $cause) {
    Expect::throws(ValueError::class, fn () => new EtcdLock('key', $url), $cause, $url);
}
echo "done\n";
?>
--EXPECT--
done
