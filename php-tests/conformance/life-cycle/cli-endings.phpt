--TEST--
However a script ends, its lock is released
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, Php, RequestEndings};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();

// Starting PHP is slow, so one backend tries every place. The FPM test tries them all on all.
foreach ($backend->name === 'redis' ? RequestEndings::PLACES : ['global'] as $place) {
    foreach (array_keys(RequestEndings::OUTPUT) as $way) {
        [$status, $output] = Php::run(fn () => RequestEndings::play($backend, $place, $way));
        RequestEndings::expectOutput($way, $output, "$way in $place");
        Expect::same(['return' => 0, 'exit' => 7][$way] ?? 255, $status, "$way in $place");
        Expect::true($backend->canLock('key', Clock::scaled(5)), "$way in $place");
    }
}
echo "done\n";
?>
--EXPECT--
done
