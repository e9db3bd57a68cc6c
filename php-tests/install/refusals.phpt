--TEST--
scripts/install names what is wrong, and leaves a working installation as it is
--FILE--
<?php

use DistLock\Harness\{Expect, SandboxPhp, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$install = __DIR__ . '/../../scripts/install';
$extension = getenv('DISTLOCK_EXTENSION');
$sandbox = new SandboxPhp();
$sandbox->succeed([$install], $extension);
$installed = $sandbox->files();
$broken = TempDir::create() . '/broken.so';
file_put_contents($broken, 'not a library');

$cases = [
    'does not load the extension' => [[], $broken],
    'there is no extension at' => [[], "$broken.missing"],
    'cannot find the program php9.9' => [['9.9'], $extension],
    "is not PHP's command-line program" => [['true'], $extension],
    'cannot find the program no-such-fpm' => [['--fpm', 'no-such-fpm'], $extension],
    '--fpm needs a program' => [['--fpm'], $extension],
    'unknown option --remove' => [['--remove'], $extension],
];
foreach ($cases as $message => [$arguments, $build]) {
    [$status, $output] = $sandbox->run([$install, ...$arguments], $build);
    Expect::contains($message, $output);
    Expect::same(2, $status, $message);
    Expect::same($installed, $sandbox->files(), $message);
}
echo "done\n";
?>
--EXPECT--
done
