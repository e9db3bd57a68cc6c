--TEST--
Renewal, waiting, a fork and a restart all work over TLS
--ENV--
NEEDS=pcntl
--FILE--
<?php

use DistLock\Harness\{Backend, CertificateAuthority, Clock, Expect, TlsServer};

require __DIR__ . '/../support/bootstrap.php';

$ca = new CertificateAuthority();
foreach (array_combine(['redis', 'memcached'], TlsServer::SCHEMES) as $name => $scheme) {
    $tls = new TlsServer($scheme, $ca->issue());
    $backend = new Backend($name, [$tls->url(['tls_ca' => $ca->file])], []);
    $lock = $backend->lock('key', ttl: Clock::scaled(1.5), renew: true);
    $waiter = $backend->remoteLock('key');
    $lock->lock();

    // The child must send nothing, not even a close, on its parent's session.
    $child = pcntl_fork() ?: exit($backend->lock('key')->tryLock() ? 1 : 0);
    pcntl_waitpid($child, $status);
    Expect::same(0, $status);

    $waiter->beginWait('lock');
    Expect::true($waiter->peer->staysBusy(Clock::scaled(2)));
    Expect::true($lock->unlock(), 'renewed meanwhile');
    Expect::true($waiter->result());
    Expect::true($waiter->unlock());

    $tls->server->restart();
    Expect::true($lock->tryLock() && $lock->unlock(), 'after a restart');
}
echo "done\n";
?>
--EXPECT--
done
