--TEST--
A user logs in again when its token expires, and is told what it may not do
--FILE--
<?php

use DistLock\{BackendException, Lock};
use DistLock\Harness\{Clock, EtcdCluster, Expect, Peer, Process, TempDir};

require __DIR__ . '/../support/bootstrap.php';

file_put_contents($secret = TempDir::create() . '/secret', bin2hex(random_bytes(16)));
$life = (int) Clock::scaled(3);
$cluster = new EtcdCluster(1, ['--auth-token', "jwt,priv-key=$secret,sign-method=HS256,ttl={$life}s"], 0.5);
$url = fn (string $user, string $rest = '/locks') => "etcd://{$user}127.0.0.1:$cluster->port$rest";
Expect::true(Lock::for('key', $url('app:early@'))->synchronized('is_object'), 'before logins are enabled');
$early = Lock::for('early', $url('app:s3cret"%40@'), ttl: 600);
Expect::true($early->lock());
$commands = [
    'user add root:root', 'user grant-role root root', 'user add app:s3cret"@', 'role add locks',
    'role grant-permission locks --prefix readwrite /locks/', 'user grant-role app locks', 'auth enable',
];
$cluster->client()->call('auth/role/add', ['name' => 'root']);
foreach ($commands as $command) {
    Expect::same(0, Process::run($cluster->client()->etcdctl(...explode(' ', $command)))[0], $command);
}

Expect::true($early->extend() && $early->unlock() && $early->tryLock() && $early->unlock(), 'it logs in');
Expect::lacks('could not read', implode(DistLock\check($url('app:s3cret"%40@'))));

$refusals = [
    [$url(''), 'a user and a password'],
    [$url('app:wr0ng@'), 'authentication failed'],
    [$url('app:s3cret"%40@', '/other'), 'permission denied'],
];
foreach ($refusals as [$refused, $cause]) {
    $error = Expect::throws(BackendException::class, Lock::for('key', $refused)->tryLock(...), $cause);
    Expect::same(0, preg_match('/s3cret|wr0ng/', $error->getMessage()));
}

file_put_contents($file = TempDir::create() . '/password', "s3cret\"@\n");
$good = $url('app@', "/locks?password_file=$file");
[$holder, $waiter, $idle] = [Lock::for('key', $good, ttl: $life, renew: true), new Peer(), new Peer()];
$cycle = fn () => Lock::for('idle', $good)->synchronized('is_object', wait: 0);
Expect::true($holder->lock() && $idle->run($cycle));
$waiter->begin(fn () => Lock::for('key', $good)->synchronized('is_object'));
Expect::true($waiter->staysBusy($life + 2.5), 'both outlast their tokens');
Expect::true($idle->run($cycle));
Expect::true($holder->unlock() && $waiter->result());
echo "done\n";
?>
--EXPECT--
done
