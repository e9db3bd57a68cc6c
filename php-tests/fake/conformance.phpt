--TEST--
FakeLocks passes the conformance tests in which no two processes must run at once, with and without the extension
--FILE--
<?php

use DistLock\Harness\{Expect, Php, Process};

require __DIR__ . '/../support/bootstrap.php';

$tests = [
    'deadline', 'enormous-times', 'exclusion', 'fencing', 'reentry', 'synchronized', 'unsupported',
    'lease/expiry', 'lease/extend', 'lease/hand-over', 'lease/hand-over-renewal', 'lease/max-hold',
    'lease/disown', 'lease/owner-check', 'lease/resume-modes', 'lease/reused-token', 'lease/token',
    'life-cycle/deadlock', 'life-cycle/fibers', 'loss/noticed', 'loss/wiped',
    'permits/disagreement', 'permits/limit', 'readers/own-lease', 'readers/sharing',
    'lease/attached', 'lease/min-hold-hand-over', 'life-cycle/shared-object', 'loss/told-once', 'unguarded',
    'reentrant', 'multi/fences', 'once/results', 'once/refusals', 'once/robbed',
];
// Only the extension declares the settings that these change.
$ofIniSettings = ['lease/lengths', 'timeouts'];

// Some distributions build the tokenizer as a module, which -n leaves out.
$tokenizer = ini_get('extension_dir') . '/tokenizer.so';
$bare = [PHP_BINARY, '-n', ...(is_file($tokenizer) ? ['-d', "extension=$tokenizer"] : [])];
$phps = [
    'with' => [[...$bare, ...Php::options()], [...$tests, ...$ofIniSettings]],
    'without' => [$bare, $tests],
];
foreach ($phps as $label => [$php, $names]) {
    foreach ($names as $name) {
        $outcome = Process::run([...$php, __DIR__ . '/run-on-fake.php', __DIR__ . "/../conformance/$name.phpt"]);
        Expect::same([0, "done\n"], $outcome, "$name, $label the extension");
    }
}
echo "done\n";
?>
--EXPECT--
done
