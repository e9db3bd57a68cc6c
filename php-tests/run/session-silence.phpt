--TEST--
A command is killed before a database frees the lock of its silent supervisor
--ENV--
NEEDS=mysql postgres pcntl
--FILE--
<?php

use DistLock\Harness\{Backend, Expect, SupervisedRun as Run};

require __DIR__ . '/../support/bootstrap.php';

// All cases share one stretch of time.
[$cases, $healthy] = [[], []];
foreach (['mysql', 'postgres'] as $name) {
    $backend = Backend::start($name);
    $healthy[] = $run = new Run($backend, 'healthy', 'echo $$; read line');
    $run->pid();
    $proxied = $backend->proxied();
    foreach (['frozen' => $backend, 'cut off' => $proxied] as $key => $route) {
        // The lease means nothing to a session.
        $case = (object) ['name' => "$name, $key", 'run' => new Run($route, $key, Run::STUBBORN, ['--ttl=600'])];
        $case->heir = $backend->remoteLock($key);
        $pid = $case->run->pid();
        $case->heir->begin('lock');
        $key === 'frozen' ? $case->run->process->freeze() : $proxied->proxies[0]->blackHole();
        $cases[$pid] = $case;
    }
    $routes[] = $proxied;
}
foreach ($cases as $pid => $case) {
    Expect::true($case->heir->result(), $case->name);
    Expect::false(Run::isAlive($pid), "the command beside its successor, on $case->name");
}
array_map(fn (Backend $route) => $route->proxies[0]->heal(), $routes);
foreach ($cases as $case) {
    $case->run->process->thaw();
    Expect::same([76, "term\n"], $case->run->finish(), $case->name);
}
foreach ($healthy as $run) {
    $run->send('');
    Expect::same([0, ''], $run->finish(), 'a supervisor that kept talking');
}
echo "done\n";
?>
--EXPECT--
done
