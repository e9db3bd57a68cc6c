--TEST--
A hold outlasts every destructor and session write that can still use it
--INI--
session.use_cookies=0
session.cache_limiter=
--FILE--
<?php

require __DIR__ . '/../support/bootstrap.php';

class NoisyLock extends CacheLock
{
    public static ?self $kept = null;

    public function __destruct()
    {
        echo "{$this->key()} in its own destructor: {$this->holdCount()}\n";
        if ($this->key() === 'revived') {
            self::$kept = $this;
        }
    }
}

class User
{
    public static self $kept;

    public function __construct(private CacheLock $lock)
    {
    }

    public function __destruct()
    {
        echo "in a later destructor: {$this->lock->holdCount()}\n";
    }
}

ob_start();
// A directory of the harness would be gone before the last of these.
ini_set('distlock.path', sys_get_temp_dir() . '/destructors');
foreach (['plain', 'revived'] as $key) {
    $lock = new NoisyLock($key);
    $lock->lock();
    $lock = null;
    echo "$key afterwards: ", (int) (new CacheLock($key))->isLocked(), "\n";
}
NoisyLock::$kept = null;
echo 'revived, then dropped: ', (int) (new CacheLock('revived'))->isLocked(), "\n";

$lock = new NoisyLock('shared');
$lock->lock();
User::$kept = new User($lock);

$write = fn () => (bool) file_put_contents('php://stdout', "in the session's write: {$lock->holdCount()}\n");
$yes = fn () => true;
// This form writes after the destructors. PHP 8.4 deprecates it.
@session_set_save_handler($yes, $yes, fn () => '', $write, $yes, fn () => 0);
session_start();
?>
--EXPECT--
plain in its own destructor: 1
plain afterwards: 0
revived in its own destructor: 1
revived afterwards: 1
revived, then dropped: 0
shared in its own destructor: 1
in a later destructor: 1
in the session's write: 1
