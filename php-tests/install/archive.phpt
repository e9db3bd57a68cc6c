--TEST--
The archive of scripts/package runs the demo and installs, with no Rust and no checkout
--ENV--
NEEDS=pcntl native
--FILE--
<?php

use DistLock\Harness\{Expect, SandboxPhp, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$sandbox = new SandboxPhp();
$dir = TempDir::create();
$package = [__DIR__ . '/../../scripts/package', '--only', 'archive', '--output', $dir];
$sandbox->succeed($package, getenv('DISTLOCK_EXTENSION'));
[$archive] = glob("$dir/*.tar.gz");
Expect::same(hash_file('sha256', $archive) . '  ' . basename($archive) . "\n", file_get_contents("$dir/SHA256SUMS"));
$php = 'php' . PHP_MAJOR_VERSION . '.' . PHP_MINOR_VERSION . (PHP_ZTS ? '-zts' : '-nts');
Expect::contains('/distlock-' . phpversion('distlock') . "-$php-" . strtolower(PHP_OS), $archive);
Expect::contains(php_uname('m') . '.tar.gz', $archive);
$sandbox->succeed(['tar', '-C', $dir, '-xzf', $archive]);
$unpacked = substr($archive, 0, -strlen('.tar.gz'));
Expect::true(is_file("$unpacked/README.md") && is_file("$unpacked/packaging/distlock.ini"));
foreach ([...glob("$unpacked/*.md"), ...glob("$unpacked/*/*.md"), ...glob("$unpacked/docs/*/*.md")] as $page) {
    preg_match_all('/\]\((?!https?:)([^)#]+)/', file_get_contents($page), $links);
    $isDead = fn (string $link) => !file_exists(dirname($page) . "/$link");
    Expect::same([], array_filter($links[1], $isDead), "dead links in $page");
}

file_put_contents("$sandbox->dir/bin/cargo", "#!/bin/sh\nexit 1\n");
chmod("$sandbox->dir/bin/cargo", 0755);
$sandbox->succeed(["$unpacked/scripts/demo"]);
Expect::false($sandbox->loads());
$sandbox->succeed(["$unpacked/scripts/install"]);
Expect::true($sandbox->loads());
$sandbox->succeed([$sandbox->php, "$unpacked/examples/demo/sell-stock.php"]);
$sandbox->succeed(["$unpacked/scripts/install", '--uninstall']);
Expect::false($sandbox->loads());
echo "done\n";
?>
--EXPECT--
done
