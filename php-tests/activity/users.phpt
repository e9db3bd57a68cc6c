--TEST--
Each user has a private table, root reads all of them, and a planted one is not believed
--ENV--
NEEDS=root
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Expect, Peer, TempDir};

use function DistLock\{activity, metrics};

require __DIR__ . '/../support/bootstrap.php';

function holdAs(int $user, string $path): Peer
{
    $peer = new Peer(['distlock.path' => $path]);
    $peer->run(function ($context) use ($user) {
        class_exists(Expect::class);
        Expect::true(posix_setgid($user) && posix_setuid($user));
        umask(0);
        $context->lock = new CacheLock("key of $user");
        Expect::true($context->lock->lock());
    });
    return $peer;
}

chmod($parent = TempDir::create(), 01777);
ini_set('distlock.path', $path = "$parent/locks");
[$first, $second] = [holdAs(60001, $path), holdAs(60002, $path)];
Expect::same(['key of 60001'], $first->run(fn () => array_column(activity(), 'key')));
Expect::same(['key of 60002'], $second->run(fn () => array_column(activity(), 'key')));
Expect::false($second->run(fn () => @file_get_contents("$path/distlock-1.60001.activity")));
Expect::same(['key of 60001', 'key of 60002'], array_column(activity(), 'key'));
Expect::contains('distlock_holds{backend="file"} 2', metrics());

Expect::true($second->run(fn () => rename("$path/distlock-1.60002.activity", "$path/distlock-1.60003.activity")));
$third = holdAs(60003, $path);
$third->begin(fn () => activity());
Expect::throws(BackendException::class, $third->result(...), 'Permission denied');
Expect::same(['key of 60001'], array_column(activity(), 'key'));

Expect::true($second->run(fn () => rename("$path/distlock-1.60003.activity", "$path/distlock-1.0.activity")));
Expect::throws(BackendException::class, activity(...), 'it is not private to user 0');

// A directory that the user cannot write to.
$fourth = new Peer(['distlock.path' => TempDir::create()]);
Expect::same([], $fourth->run(function () use ($path) {
    posix_setuid(60004);
    return (new CacheLock('other', $path))->synchronized(
        fn () => activity(),
    );
}));
echo "done\n";
?>
--EXPECT--
done
