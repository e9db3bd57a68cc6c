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
    'life-cycle/deadlock', 'life-cycle/fibers', 'loss/noticed-by-renewal', 'loss/wiped',
    'permits/disagreement', 'permits/limit', 'readers/own-lease', 'readers/sharing',
];
// Only the extension declares the settings that these change.
$ofIniSettings = ['lease/lengths', 'timeouts'];

$phps = ['with' => [Php::command(), [...$tests, ...$ofIniSettings]], 'without' => [[PHP_BINARY, '-n'], $tests]];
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
