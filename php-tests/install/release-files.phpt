--TEST--
scripts/package writes a stripped extension under the name that PIE asks for, and its checksum
--ENV--
NEEDS=native
--FILE--
<?php

use DistLock\Harness\{Expect, Php, SandboxPhp, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$sandbox = new SandboxPhp();
$dir = TempDir::create() . '/my files';
$package = [__DIR__ . '/../../scripts/package', '--output', $dir];
$extension = getenv('DISTLOCK_EXTENSION');
$tag = 'v' . phpversion('distlock');

$refusals = [
    'the tag is v99.0.0, but the version is' => ['--tag', 'v99.0.0'],
    "there is no kind 'rpm'" => ['--only', 'pie,rpm'],
    "there is no kind ''" => ['--only'],
];
foreach ($refusals as $message => $arguments) {
    [$status, $output] = $sandbox->run([...$package, ...$arguments], $extension);
    Expect::contains($message, $output);
    Expect::same(2, $status);
    Expect::false(file_exists($dir));
}

$libc = Php::isOnMusl() ? 'musl' : 'glibc';
$platform = str_replace('aarch64', 'arm64', php_uname('m')) . "-linux-$libc" . (PHP_ZTS ? '-zts' : '');
$name = "php_distlock-{$tag}_php" . PHP_MAJOR_VERSION . '.' . PHP_MINOR_VERSION . "-$platform.zip";
mkdir($dir);
file_put_contents("$dir/SHA256SUMS", "0123  $name\n4567  another.zip\n");
$sandbox->succeed([...$package, '--only', 'pie', '--tag', $tag], $extension);
$checksum = hash_file('sha256', "$dir/$name");
Expect::same("4567  another.zip\n$checksum  $name\n", file_get_contents("$dir/SHA256SUMS"));

$sandbox->succeed(['unzip', '-q', "$dir/$name", '-d', $dir]);
Expect::false(str_contains($sandbox->succeed(['readelf', '--sections', "$dir/distlock.so"]), '.symtab'));
$sandbox->succeed([$sandbox->php, '-d', "extension=\"$dir/distlock.so\"", '--ri', 'distlock']);
echo "done\n";
?>
--EXPECT--
done
