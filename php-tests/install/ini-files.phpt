--TEST--
scripts/install enables the extension once, and --uninstall takes back only what it wrote
--FILE--
<?php

use DistLock\Harness\{Expect, SandboxPhp};

require __DIR__ . '/../support/bootstrap.php';

$install = __DIR__ . '/../../scripts/install';
$extension = getenv('DISTLOCK_EXTENSION');

foreach ([true, false] as $scans) {
    $sandbox = new SandboxPhp($scans);
    $before = $sandbox->files();
    Expect::false($sandbox->loads());
    $sandbox->succeed([$install, $sandbox->php], $extension);
    Expect::true($sandbox->loads());
    $installed = $sandbox->files();
    $sandbox->succeed([$install], $extension);
    Expect::same($installed, $sandbox->files(), 'a second installation');
    $sandbox->succeed([$install, '--uninstall']);
    Expect::same($before, $sandbox->files());
    $sandbox->succeed([$install, '--uninstall']);
}

// A setting with no line end, in the file that the script writes to.
$sandbox = new SandboxPhp();
$ini = "$sandbox->dir/cli/conf.d/20-distlock.ini";
file_put_contents($ini, 'precision=10');
$sandbox->succeed([$install], $extension);
Expect::true($sandbox->loads());
$sandbox->succeed([$install, '--uninstall']);
Expect::same("precision=10\n", file_get_contents($ini));

// Enabled by hand: a second line, or a missing library, would make PHP warn at every start.
file_put_contents("$sandbox->dir/cli/conf.d/99-mine.ini", "extension = \"distlock\"\n");
$sandbox->succeed([$install], $extension);
Expect::true($sandbox->loads());
[$status, $output] = $sandbox->run([$install, '--uninstall']);
Expect::same(2, $status);
Expect::contains('99-mine.ini', $output);
Expect::true($sandbox->loads());
echo "done\n";
?>
--EXPECT--
done
