--TEST--
The samples of the page on testing work, with no extension
--FILE--
<?php

use DistLock\Harness\{Expect, Process, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$page = strstr(file_get_contents(__DIR__ . '/../../docs/testing.md'), '## In a framework', before_needle: true);
Expect::same(3, preg_match_all('/^```php\n(.*?)^```/ms', $page, $samples));
$script = TempDir::create() . '/samples.php';
file_put_contents($script, '<?php require $argv[1];' . implode($samples[1]) . 'echo $loss::class;');
$outcome = Process::run([PHP_BINARY, '-n', '-d', 'zend.assertions=1', $script, __DIR__ . '/../../php/autoload.php']);
Expect::same([0, DistLock\LostException::class], $outcome);
echo "done\n";
?>
--EXPECT--
done
