--TEST--
A peer runs steps, keeps values between them, and reports how they end
--FILE--
<?php

use DistLock\Harness\{Expect, Peer};

require __DIR__ . '/../support/bootstrap.php';

$peer = new Peer();
$name = 'a, b';
Expect::same($peer->process->pid, $peer->run(fn () => getmypid()));
Expect::true($peer->run(fn () => extension_loaded('distlock')));
$peer->run(fn ($context) => $context->kept = ["{$name})", "($name"]);
Expect::same(['a, b)', '(a, b'], $peer->run(fn ($context) => $context->kept));

$peer->begin(function ($context) {
    $context->tell('ready');
    Expect::same('go', $context->hear());
    throw new DomainException('as planned');
});
Expect::same('ready', $peer->hear());
Expect::true($peer->staysBusy(0.01));
$peer->process->freeze();
$peer->tell('go');
Expect::true($peer->staysBusy(0.05));
$peer->process->thaw();
Expect::throws(DomainException::class, $peer->result(...), 'as planned');

$peer->begin(fn () => exit('last words'));
Expect::throws(RuntimeException::class, $peer->result(...), 'last words');
echo "done\n";
?>
--EXPECT--
done
