--TEST--
The .deb installs, upgrades and goes as Debian's own PHP extensions do
--ENV--
NEEDS=deb
--FILE--
<?php

use DistLock\Harness\{Expect, Process, TempDir};

require __DIR__ . '/../support/bootstrap.php';

function succeed(string ...$command): string
{
    [$status, $output] = Process::run($command);
    Expect::same(0, $status, $output);
    return $output;
}

$root = TempDir::create() . '/root';
succeed('cp', '-a', getenv('DISTLOCK_DEBIAN_ROOT'), $root);
// No service may start in there.
file_put_contents("$root/usr/sbin/policy-rc.d", "#!/bin/sh\nexit 101\n");
chmod("$root/usr/sbin/policy-rc.d", 0755);
$chroot = ['env', '-i', 'PATH=/usr/sbin:/usr/bin:/sbin:/bin', 'chroot', $root];
$inside = fn (string ...$command) => succeed(...$chroot, ...$command);

$php = PHP_MAJOR_VERSION . '.' . PHP_MINOR_VERSION;
$api = basename(PHP_EXTENSION_DIR);
$package = "php$php-distlock";
$ini = "$root/etc/php/$php/mods-available/distlock.ini";
$library = "$root/usr/lib/php/$api/distlock.so";
$loadedBy = fn () => array_values(array_filter(['php', "php-fpm$php"], function (string $program) use ($inside) {
    $modules = $inside($program, '-d', 'display_startup_errors=1', '-m');
    Expect::matches('/^\[PHP Modules\]/', $modules);
    return str_contains($modules, "\ndistlock\n");
}));

succeed(__DIR__ . '/../../scripts/package', '--only', 'deb', '--output', "$root/debs");
[$deb] = glob("$root/debs/{$package}_" . phpversion('distlock') . '-1_*.deb');
$variant = function (string $name, string $pattern, string $replacement) use ($root, $deb): string {
    succeed('dpkg-deb', '--raw-extract', $deb, "$root/$name");
    $control = "$root/$name/DEBIAN/control";
    file_put_contents($control, preg_replace($pattern, $replacement, file_get_contents($control)));
    succeed('dpkg-deb', '-Znone', '--build', "$root/$name", "$root/$name.deb");
    return "/$name.deb";
};
$current = substr($deb, strlen($root));
$next = $variant('next', '/^Version: .*/m', '$0+next');

echo "installing\n";
$inside('dpkg', '-i', $current);
Expect::same(['php', "php-fpm$php"], $loadedBy());
Expect::same('', $inside('dpkg', '--verify', $package));
Expect::same('[true,false]', $inside('php', '-r', '
    [$a, $b] = [new CacheLock("k", "/tmp/locks"), new CacheLock("k", "/tmp/locks")];
    echo json_encode([$a->tryLock(), $b->tryLock()]);'));
Expect::same("ran\n", $inside('distlock', 'run', '--server', 'file:///tmp/locks', 'k', '--', 'echo', 'ran'));
// A prefix that came with one kind of package would keep its machines from excluding the others.
Expect::same('', $inside('php', '-r', 'echo ini_get("distlock.prefix");'));

echo "upgrading keeps the administrator's choices, and the file that running processes have mapped\n";
file_put_contents($ini, "distlock.prefix=shop:\n", FILE_APPEND);
$inside('phpdismod', '-s', 'fpm', 'distlock');
$mapped = fopen($library, 'r');
$inside('dpkg', '-i', $next);
Expect::same(0, fstat($mapped)['nlink']);
Expect::same(['php'], $loadedBy());
Expect::same('shop:', $inside('php', '-r', 'echo ini_get("distlock.prefix");'));
$inside('phpenmod', 'distlock');
Expect::same(['php', "php-fpm$php"], $loadedBy());

echo "removing keeps the settings for the next time\n";
$inside('dpkg', '--remove', $package);
Expect::same([], $loadedBy());
$inside('dpkg', '-i', $next);
Expect::same(['php', "php-fpm$php"], $loadedBy());
Expect::same('shop:', $inside('php', '-r', 'echo ini_get("distlock.prefix");'));

echo "purging leaves nothing\n";
$inside('dpkg', '--purge', $package);
Expect::same([], $loadedBy());
Expect::same('', $inside('find', '/etc', '/usr', '/var/lib', '-name', '*distlock*'));

echo "a package for another PHP is not enabled\n";
[$status, $output] = Process::run([...$chroot, 'dpkg', '-i', $variant('other', "/phpapi-$api/", 'phpapi-19990101')]);
Expect::same(1, $status, $output);
Expect::contains('phpapi-19990101', $output);
Expect::same([], $loadedBy());
?>
--EXPECT--
installing
upgrading keeps the administrator's choices, and the file that running processes have mapped
removing keeps the settings for the next time
purging leaves nothing
a package for another PHP is not enabled
