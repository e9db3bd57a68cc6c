--TEST--
Composer installs the package from its own git repository, on a PHP without the extension
--FILE--
<?php

use DistLock\Harness\{Expect, Php, Process, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$dir = TempDir::create();
$environment = ['COMPOSER_HOME' => "$dir/home", 'COMPOSER_ALLOW_SUPERUSER' => '1', 'COMPOSER_NO_AUDIT' => '1'];
$run = function (string ...$command) use ($environment): string {
    [$status, $output] = Process::run($command, $environment);
    Expect::same(0, $status, $output);
    return trim($output);
};
$repository = $run(__DIR__ . '/../../scripts/package-composer', '--output', $dir);
Expect::same("$dir/distlock-adapters.git", $repository);
$run(__DIR__ . '/../../scripts/package-composer', '--output', $dir);
Expect::same('1', $run('git', '-C', $repository, 'rev-list', '--count', 'main'), 'a second run changes nothing');

// No registry is asked. The application takes Symfony Console from the system.
mkdir("$dir/app");
file_put_contents("$dir/app/composer.json", json_encode([
    'repositories' => [['type' => 'vcs', 'url' => $repository], ['packagist.org' => false]],
    'replace' => ['symfony/console' => '5.4.0'],
]));
// Composer runs on the system's PHP, which must not get the ini files of another.
$composer = getenv('DISTLOCK_PHP_WRAPPER') ? ['env', '-u', 'PHP_INI_SCAN_DIR', 'composer'] : ['composer'];
$run(...$composer, ...["--working-dir=$dir/app", '--no-interaction', 'require', 'distlock/adapters']);
$package = "$dir/app/vendor/distlock/adapters";
Expect::same('v' . phpversion('distlock'), $run('git', '-C', $package, 'describe', '--tags'));
Expect::true(is_file("$package/stubs/distlock.php") && is_executable("$dir/app/vendor/bin/distlock"));

file_put_contents("$dir/app/main.php", <<<'PHP'
    <?php
    require dirname(__FILE__) . '/vendor/autoload.php';
    $locks = new DistLock\Locks($argv[1]);
    try {
        echo $locks->for('job')->synchronized(fn () => $locks->for('job')->tryLock() ? 'open' : 'locked');
    } catch (DistLock\MissingExtensionException $missing) {
        echo $missing->getMessage();
    }
    PHP);
Expect::same('locked', $run(...Php::command(), ...["$dir/app/main.php", "file://$dir/locks"]));
Expect::same('locked', $run(PHP_BINARY, '-n', "$dir/app/main.php", 'fake://'));
Expect::contains('extension=distlock', $run(PHP_BINARY, '-n', "$dir/app/main.php", "file://$dir/locks"));
echo "done\n";
?>
--EXPECT--
done
