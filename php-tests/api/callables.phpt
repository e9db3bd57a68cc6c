--TEST--
Every form of callable works, from the scope that passed it
--FILE--
<?php

use DistLock\Harness\{Expect, TempDir};

require __DIR__ . '/../support/bootstrap.php';

ini_set('distlock.path', TempDir::create());

class Job
{
    public array $calls = [];

    public function lock(string $method): CacheLock
    {
        return new CacheLock('k', onTimeout: [$this, $method]);
    }

    public function __call(string $name, array $arguments): string
    {
        return $this->calls[] = $name;
    }

    public function &byReference(): array
    {
        return $this->calls;
    }

    private function hidden(CacheLock $lock): void
    {
        $this->calls[] = "hidden {$lock->key()}";
    }
}

$job = new Job();
$held = new CacheLock('k');
$held->lock();
foreach ([$job->lock('hidden'), $job->lock('magic')] as $lock) {
    Expect::false($lock->lock(0) || $lock->lock(0));
}
Expect::same(['hidden k', 'hidden k', 'magic', 'magic'], $job->calls);

Expect::same(spl_object_id($held), $held->synchronized('spl_object_id'));
Expect::same('anything', $held->synchronized($job->anything(...)));
Expect::same(2, $held->synchronized([fn ($lock) => $lock->holdCount(), '__invoke']));
$copy = $held->synchronized([$job, 'byReference']);
$copy[] = 'changed';
Expect::same('anything', end($job->calls));
Expect::same(0, $held->remember(fn () => 0, fn () => 'built'));
Expect::same('built', $held->remember(fn () => null, fn () => 'built'));
$held->unlock();
echo "done\n";
?>
--EXPECT--
done
