--TEST--
A command that cannot start does not use its --min-hold up, while one that fails does
--ENV--
NEEDS=lease pcntl
--FILE--
<?php

use DistLock\Harness\{Backend, Expect, Php, Process};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$table = $backend->arguments()['table'] ?? null;
$run = fn (string ...$command) => Process::run([
    ...[...Php::command(), dirname(__DIR__, 3) . '/php/bin/distlock', 'run', '-s', implode(',', $backend->urls)],
    ...[...($table === null ? [] : ["--table=$table"]), '--wait=10', '--min-hold=23h', 'daily', '--', ...$command],
]);

Expect::same([127, "distlock: cannot run \"no-such\": No such file or directory\n"], $run('no-such'));
Expect::same([126, "distlock: cannot run \"/\": Permission denied\n"], $run('/'));
Expect::same([127, ''], $run('sh', '-c', 'exit 127'));
Expect::false($backend->canLock('daily'));
echo "done\n";
?>
--EXPECT--
done
