--TEST--
A table that is overwritten or cut short under a holder is an error until it is deleted
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../support/bootstrap.php';

$damages = [
    fn ($file, $size) => ftruncate($file, 0),
    fn ($file, $size) => ftruncate($file, 0) && ftruncate($file, $size),
    fn ($file, $size) => fwrite($file, str_repeat("\xff", $size)),
    fn ($file, $size) => fseek($file, 64) + fwrite($file, str_repeat("\0", $size - 64)),
];
foreach ($damages as $damage) {
    $backend = Backend::start('memory');
    [$holder, $rival] = [$backend->lock('key'), $backend->remoteLock('key')];
    Expect::true($holder->lock());
    Expect::false($rival->tryLock());

    $table = $backend->stores[0]->path . '/distlock-1.table';
    $damage(fopen($table, 'r+'), filesize($table));
    Expect::throws(BackendException::class, fn () => $rival->tryLock(), 'the table is damaged');
    Expect::lost($holder);
    Expect::throws(BackendException::class, $holder->lock(...), 'the table is damaged');

    unlink($table);
    Expect::true($holder->tryLock());
    Expect::false($rival->tryLock());
    Expect::true($holder->unlock());
}

$rival->process->signal(SIGBUS);
Expect::same(128 + SIGBUS, $rival->process->wait(), 'a SIGBUS that is not about the table');
echo "done\n";
?>
--EXPECTREGEX--
done(\nqemu: uncaught target signal 7 [^\n]*)?
