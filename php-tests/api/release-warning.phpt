--TEST--
A failed automatic release warns, and changes neither an exception nor the exit status
--ENV--
NEEDS=pcntl
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\Harness\{Expect, Php, Process, RedisServer};

require __DIR__ . '/../support/bootstrap.php';

$setUp = '
    function stranded() {
        $lock = new RedisLock("k", getenv("URL"));
        $lock->lock();
        posix_kill(getenv("SERVER"), SIGKILL);
        while (@fsockopen(getenv("ADDRESS"))) usleep(1000);
        set_error_handler(fn ($level, $message) => throw new ErrorException($message));
        return $lock;
    }
';
$endings = [
    'stranded(); echo "went on";' => [0, 'went on'],
    '$global = stranded(); exit(7);' => [7, ''],
    '(function () { $local = stranded(); exit(7); })();' => [7, ''],
    '$cycle = new stdClass(); $cycle->parts = [$cycle, stranded()];' => [0, ''],
    '$cycle = new stdClass(); $cycle->parts = [$cycle, stranded()]; $cycle = 0; gc_collect_cycles();' => [0, ''],
    'try { (function () { $local = stranded(); throw new Exception("mine"); })(); }
        catch (Exception $e) { echo $e->getMessage(), $e->getPrevious(); }' => [0, 'mine'],
];
$server = new RedisServer();
$log = "$server->dir/php.log";
$php = Php::command(['error_log' => $log]);
foreach ($endings as $ending => [$expected, $printed]) {
    $server->restart();
    file_put_contents($log, '');
    $environment = ['URL' => $server->url(), 'SERVER' => (string) $server->pid(), 'ADDRESS' => $server->address()];
    [$status, $output] = Process::run([...$php, '-r', $setUp . $ending], $environment);
    Expect::same($expected, $status, "$ending $output");
    $pattern = "/\\A(\\n|.* PHP )Warning: +distlock\\(\\): could not release lock .*\\n$printed\\z/";
    Expect::matches($pattern, file_get_contents($log) . $output, $ending);
}

$server->restart();
$lock = new RedisLock('k', $server->url());
$work = fn () => $server->kill() ?? 'value';
Expect::warns(fn () => Expect::same('value', $lock->synchronized($work)), 'could not release lock "k"');
echo "done\n";
?>
--EXPECT--
done
