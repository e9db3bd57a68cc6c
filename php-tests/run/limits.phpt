--TEST--
Short of processes or descriptors, distlock run either supervises its command or does not start it
--ENV--
NEEDS=pcntl root native
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, Process, SupervisedRun as Run};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redis');

// The limit on processes counts all those of a user, even an orphan that init has yet to reap. So each try has a
// new user. It may read the checkout, and with the secure bit access(2) agrees, which PHP asks to find its php.ini.
$newUser = fn (int $try): array => [
    ...['setpriv', '--pdeathsig=KILL', '--reuid=' . (2_000_000 + 100 * getmypid() + $try), '--regid=0'],
    ...['--clear-groups', '--inh-caps=+dac_override', '--ambient-caps=+dac_override', '--securebits=+no_setuid_fixup'],
];
// Below 11 descriptors, sh cannot run the script that starts another PHP.
$fewest = getenv('DISTLOCK_PHP_WRAPPER') ? 11 : 9;
$resources = ['nproc' => [1, $newUser], 'nofile' => [$fewest, fn () => Process::CLOSING_DESCRIPTORS]];
foreach ($resources as $resource => [$limit, $launcher]) {
    for ($refusals = 0;; $refusals++) {
        $key = "$resource=" . ($limit + $refusals);
        $launch = [...$launcher($refusals), 'prlimit', "--$key"];
        $run = new Run($backend, $key, 'echo $$; exec sleep 170', ['--ttl', Clock::scaled(3)], launcher: $launch);
        if ($pid = (int) fgets($run->process->pipes[1])) {
            break;
        }
        $refusal = "{$run->finish()[0]} {$run->errors()}";
        Expect::matches('/^(69|70) (.*\n)*distlock: .+\n$/', $refusal, $key);
        Expect::true($backend->canLock($key), $key);
        Expect::between(0, 30, $refusals, "$key: $refusal");
    }
    Expect::between(1, 30, $refusals, $resource);
    $run->process->freeze();
    $started[$key] = [$run, $pid];
}
foreach ($started as $key => [$run, $pid]) {
    Expect::true($backend->canLock($key, Clock::patience()));
    Expect::false(Run::isAlive($pid), "beside its successor, with $key");
    $run->process->thaw();
    Expect::same([76, ''], $run->finish(), $key);
}
echo "done\n";
?>
--EXPECT--
done
