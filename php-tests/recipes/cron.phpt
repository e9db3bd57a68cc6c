--TEST--
The cron recipe runs its job once, whether another host starts during that run or after it
--ENV--
NEEDS=pcntl
--FILE--
<?php

use DistLock\Harness\{Backend, Expect, Php, Process, Recipe, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redis');

// What the line finds on a host.
$home = TempDir::create();
mkdir("$home/shop/vendor/bin", recursive: true);
$php = implode(' ', array_map(escapeshellarg(...), Php::command()));
$distlock = escapeshellarg(__DIR__ . '/../../php/bin/distlock');
foreach (['php' => $php, 'shop/vendor/bin/distlock' => "$php $distlock"] as $name => $command) {
    file_put_contents("$home/$name", "#!/bin/sh\nexec $command \"\$@\"\n");
    chmod("$home/$name", 0o755);
}
file_put_contents("$home/shop/import.php", '<?php echo "importing\n"; fgets(STDIN);');
$environment = ['HOME' => $home, 'PATH' => "$home:/bin:/usr/bin", 'DISTLOCK_SERVER' => $backend->url()];
$line = ['sh', '-c', preg_replace('/^(\S+ +){5}/', '', Recipe::printed('Cron'))];

$first = new Process($line, [0 => ['pipe', 'r'], 1 => ['pipe', 'w']], $environment);
Expect::same("importing\n", fgets($first->pipes[1]));
Expect::same([75, ''], Process::run($line, $environment), 'during the run');
fclose($first->pipes[0]);
Expect::same(0, $first->wait());
Expect::same([75, ''], Process::run($line, $environment), 'after the run');
echo "done\n";
?>
--EXPECT--
done
