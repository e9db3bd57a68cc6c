--TEST--
PHPUnit can mock the lock classes
--ENV--
NEEDS=mbstring
--FILE--
<?php

use DistLock\Harness\{Binary, Expect, Php, Process, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$directory = TempDir::create();
file_put_contents("$directory/MockTest.php", <<<'PHP'
    <?php
    final class MockTest extends PHPUnit\Framework\TestCase
    {
        public function testEveryClass(): void
        {
            $classes = ['CacheLock', 'MemcacheLock', 'RedisLock', 'RedLock', 'MysqlLock', 'PostgresLock', 'EtcdLock'];
            foreach (['DistLock\Lock', ...$classes] as $class) {
                $lock = $this->createMock($class);
                $lock->expects($this->once())->method('lock')->with(2.0)->willReturn(true);
                $lock->method('synchronized')->willReturnCallback(fn ($work) => $work($lock));
                $lock->method('fence')->willThrowException(new DistLock\LostException('gone'));

                $this->assertTrue($lock->lock(wait: 2.0));
                $this->assertFalse($lock->unlock());
                $this->assertSame('result', $lock->synchronized(fn () => 'result'));
            }
            $this->expectException(DistLock\LostException::class);
            $lock->fence();
        }
    }
    PHP);

$phpunit = Binary::find('DISTLOCK_PHPUNIT', 'phpunit');
[$status, $output] = Process::run([
    ...Php::command(['include_path' => '/usr/share/php']),
    ...[$phpunit, '--no-configuration', '--do-not-cache-result', "$directory/MockTest.php"],
]);
Expect::contains('OK (1 test, ', $output);
Expect::same(0, $status);
echo "done\n";
?>
--EXPECT--
done
