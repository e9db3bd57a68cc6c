--TEST--
Behind Memcached's own proxy, a holder from before a restart does not delete its successor's lock
--FILE--
<?php

use DistLock\Harness\{Backend, Expect, FrontServer, MemcachedServer};

require __DIR__ . '/../support/bootstrap.php';

$memcached = new MemcachedServer();
$memcached->restart();
// It answers "version", "mn" and "stats" like a server, with some more lines in the last.
$more = ["stats\r\n" => "STAT proxy_conn_requests 1\r\n", "stats settings\r\n" => "STAT proxy_enabled yes\r\n"];
$proxy = new FrontServer('memcached', $memcached->port, fn ($line, $ask) => ($more[$line] ?? '') . $ask($line));
$backend = new Backend('memcached', ["memcache://{$proxy->address()}"], []);
$cas = fn (string $name) => (int) explode(' ', $memcached->call("gets $name"))[4];

$name = $backend->nameOf('key');
$first = $backend->remoteLock('key', ttl: 600);
$first->lock();
$remembered = $cas($name);
$first->peer->begin(fn ($context) => [$context->hear(), $context->lock->unlock()]);
$first->process->freeze();
$memcached->restart();
do {
    $memcached->set($name, 'successor');
} while ($cas($name) < $remembered);
Expect::same($remembered, $cas($name));
$first->peer->tell();
$first->process->thaw();
$outcome = null;
try {
    $outcome = $first->result();
} catch (DistLock\LostException) {
}
Expect::same(['successor', null], [$memcached->get($name), $outcome]);

$warnings = implode("\n", DistLock\check($backend->url()));
Expect::matches('/can give a held lock to a second caller.*\n.*it is a proxy/', $warnings);
echo "done\n";
?>
--EXPECT--
done
