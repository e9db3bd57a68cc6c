--TEST--
A session outlasts a short idle limit and a long wait, and a cut-off one ends after 30 s
--ENV--
NEEDS=mysql postgres
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Clock, Expect, MysqlServer, SessionLocks};

require __DIR__ . '/../support/bootstrap.php';

// All cases share one stretch of time.
$mysql = new MysqlServer(['--wait-timeout=2']);
$idle = [new MysqlLock('idle', $mysql->url())];
$cases = [];
foreach (SessionLocks::each() as $sql) {
    [$proxied, $proxy] = $sql->proxied();
    $case = (object) ['sql' => $sql, 'proxy' => $proxy, 'cutOff' => $proxied->remoteLock('cut off')];
    $case->strandedWaiter = $proxied->remoteLock('idle');
    $case->heir = $sql->backend->remoteLock('cut off');
    if ($sql->name !== 'mysql') {
        foreach (['idle_session_timeout', 'idle_in_transaction_session_timeout', 'statement_timeout'] as $limit) {
            $sql->database->pdo()->exec("ALTER DATABASE {$sql->database->name} SET $limit = '2s'");
        }
        $case->promoter = $sql->backend->remoteLock('read');
        $case->reader = $sql->backend->remoteLock('read');
    }
    $idle[] = $sql->backend->lock('idle');
    $cases[] = $case;
}
array_map(fn ($lock) => $lock->lock(), $idle);
foreach ($cases as $case) {
    if (isset($case->promoter)) {
        $case->reader->lockShared();
        $case->promoter->lockShared();
        $case->promoter->begin('promote');
    }
    $case->cutOff->lock();
    $case->heir->begin('lock');
    $case->strandedWaiter->begin('lock');
    $case->sql->awaitWaiters(isset($case->promoter) ? 3 : 2);
    $case->lastWord = Clock::now();
    Expect::true($case->cutOff->isHeld());
    $case->proxy->blackHole();
}
foreach ($cases as $case) {
    Expect::true($case->heir->result(), $case->sql->name);
    Expect::between(29.9, 30 + Clock::scaled(8), Clock::now() - $case->lastWord, $case->sql->name);
}
foreach ($cases as $case) {
    Expect::same(0.0, $case->cutOff->remaining(), 'the cut-off holder knows');
    Expect::throws(BackendException::class, $case->strandedWaiter->result(...), 'timed out');
    if (isset($case->promoter)) {
        Expect::true($case->reader->unlock());
        Expect::true($case->promoter->result(), "a promotion that waited over 30 s on {$case->sql->name}");
    }
}
array_map(fn ($lock) => Expect::true($lock->unlock()), $idle);
echo "done\n";
?>
--EXPECT--
done
