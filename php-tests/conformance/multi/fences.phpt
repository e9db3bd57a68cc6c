--TEST--
A MultiLock gives the fencing token of each key, and knows when a member is lost
--ENV--
NEEDS=fence
--FILE--
<?php

use DistLock\{LostException, MultiLock};
use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$members = array_map($backend->lock(...), ['7', 'a', "b\xFF"]);
$multi = new ($backend->name === 'fake' ? DistLock\Testing\FakeMultiLock::class : MultiLock::class)(...$members);
Expect::throws(LostException::class, $multi->assertHeld(...), 'not held');
Expect::throws(LostException::class, $multi->fences(...), 'not held');

$multi->lock();
$multi->assertHeld();
$fences = $multi->fences();
Expect::same([7 => $members[0]->fence(), 'a' => $members[1]->fence(), "b\xFF" => $members[2]->fence()], $fences);

$backend->wipe();
Expect::false($members[2]->isHeld());
Expect::throws(LostException::class, $multi->assertHeld(...), 'was lost');
Expect::false($multi->unlock());
echo "done\n";
?>
--EXPECT--
done
