--TEST--
A test double can build a Holder, and a LostException with a result
--FILE--
<?php

use DistLock\Harness\Expect;
use DistLock\{Holder, LostException};

require __DIR__ . '/../support/bootstrap.php';

$holder = new Holder('token', pid: 7, remaining: 2, line: 9);
$known = array_filter(get_object_vars($holder));
Expect::same(['token' => 'token', 'pid' => 7, 'remaining' => 2.0, 'line' => 9], $known);
Expect::same(array_fill(0, 10, null), array_values(get_object_vars(new Holder())));
Expect::throws(TypeError::class, fn () => new Holder(pid: []), 'pid');
Expect::throws(Error::class, fn () => $holder->pid = 1, 'readonly');
Expect::throws(Error::class, fn () => $holder->__construct('other'), 'readonly');
Expect::same('token', $holder->token);

$loss = new LostException('gone');
Expect::same([$loss, ['value']], [$loss->setResult(['value']), $loss->getResult()]);
Expect::throws(ArgumentCountError::class, fn () => $loss->setResult());
echo "done\n";
?>
--EXPECT--
done
