--TEST--
The exceptions behave like any other, and LostException carries the result
--FILE--
<?php

use DistLock\LostException;
use DistLock\Harness\{Expect, TempDir};

require __DIR__ . '/../support/bootstrap.php';

foreach (['Lock', 'Backend', 'Timeout', 'Lost', 'Deadlock', 'Unsupported'] as $name) {
    $previous = new Exception();
    $error = new ("DistLock\\{$name}Exception")('text', 3, $previous);
    Expect::true($error instanceof DistLock\LockException && $error instanceof RuntimeException);
    Expect::same(['text', 3, $previous], [$error->getMessage(), $error->getCode(), $error->getPrevious()]);
}
Expect::same(null, (new LostException())->getResult());

$lock = new CacheLock("k\0\n", $directory = TempDir::create());
$result = new stdClass();
$work = function () use ($directory, $result) {
    TempDir::remove($directory);
    return $result;
};
$lost = Expect::throws(LostException::class, fn () => $lock->synchronized($work), '"k\0\n" was lost');
Expect::same([$result, __FILE__, __LINE__ - 1], [$lost->getResult(), $lost->getFile(), $lost->getLine()]);
Expect::same('synchronized', $lost->getTrace()[0]['function']);
Expect::same(null, Expect::throws(LostException::class, fn () => $lock->fence())->getResult());
echo "done\n";
?>
--EXPECT--
done
