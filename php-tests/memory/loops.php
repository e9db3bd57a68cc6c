<?php

// loops.php URL SECONDS: each of these loops spends its time where the next instruction cannot simply throw.

declare(strict_types=1);

// phpcs:disable PSR1.Files.SideEffects

require __DIR__ . '/cast.php';

function save(mixed ...$values): void
{
}

function slowFinally(bool $returns): mixed
{
    $pass = new Pass();
    try {
        $pass->isEntered = true;
        return $returns ? Item::make() : throw new LogicException();
    } finally {
        $pass->cleanUp(5000);
    }
}

function slowReturn(string $big): string
{
    foreach ([Item::make()] as $ignored) {
        return md5($big);
    }
}

function sixNames(mixed $a, mixed $b, mixed $c, mixed $d, mixed $e, string $big): never
{
    for (;;) {
        $hash = md5($big);
    }
}

function slowFormat(): array
{
    return [new DateTime(), str_repeat('-', 50000)];
}

function hashes(string $big): Generator
{
    for (;;) {
        yield md5($big);
    }
}

// phpcs:disable Generic.ControlStructures, Generic.Formatting, Squiz -- one line for each loop
$loops = [
    'empty' => function () { for (;;); },
    'arithmetic' => function () { for ($n = 0;; $n ^= 1); },
    'arithmetic at the end' => function ($big, $job) { for ($n = 0; !$job->value; $n = ($n + 1) & 0xffff); },
    'goto' => function () { again: goto again; },
    'a rope at the head' => function ($big, $job) { for (;;) $text = "a $job->number b $big c"; },
    'a test at the end' => function ($big, $job) { $list = [$job]; while (!empty($list)) $list[0] = $job; },
    'an argument' => function ($big, $job) { for (;;) save(Item::make(), md5($big), $job); },
    'an assignment' => function ($big, $job) { for (;;) $job->self()->value = md5($big); },
    'a rope' => function () { for ([$date, $format] = slowFormat();;) $text = "a {$date->format($format)} b"; },
    'calls with no frame' => function ($big) { for (;;) $text = trim(str_replace('x', 'y', "$big.") . '.'); },
    'a condition' => function ($big) { while (md5($big)); },
    'a return from foreach' => function ($big) { for (;;) slowReturn($big); },
    'a break' => function ($big, $job) { for (;;) foreach ([$job] as $ignored) { usleep(5000); break; } },
    'a call under a test' => function ($big, $job) { for (;;) if (!empty($job)) usleep(50000); },
    'a nullsafe call' => function () { for ([$date, $format] = slowFormat();;) $text = $date?->format($format); },
    'a join of branches' => function ($big, $job) { for (;;) save($job, $big . 'x' === $big ? $job : $big); },
    'named arguments' => fn ($big, $job) => ('sixNames')(big: $big, e: $job, d: 4, c: 3, b: 2, a: 1),
    'a generator' => fn ($big) => iterator_count(hashes($big)),
    'a callback' => fn ($big) => iterator_apply(new InfiniteIterator(new ArrayIterator([1])), fn () => md5($big)),
    'an internal callback' => function ($big) { for (;;) $hashes = array_map('md5', [$big, $big]); },
    'a Fiber of the work' => fn () => (new Fiber(function () { for (;;); }))->start(),
    'a destructor' => function () { for (;;) SlowToDestruct::make(); },
    'a finally block' => function () { for (;;) try { continue; } finally { usleep(5000); } },
    'a finally block that returns a value' => function () { for (;;) slowFinally(true); },
    'a finally block that rethrows' => function () { for (;;) try { slowFinally(false); } catch (LogicException) {} },
    'a call that throws' => function ($big) {
        for ($json = "\"$big";;) try { json_decode($json, flags: JSON_THROW_ON_ERROR); } catch (JsonException) {}
    },
];
// phpcs:enable Generic.ControlStructures, Generic.Formatting, Squiz

[, $url, $limit] = $argv;
$big = str_repeat('x', 1 << 20);
$lock = new RedisLock('loops', $url, renew: false, onLost: fn () => throw new Aborted());
$stop = function (Closure $loop) use ($lock, $big): float {
    try {
        $lock->synchronized(function () use ($lock, $loop, $big, &$start): void {
            $start = hrtime(true);
            // With its result discarded, it would throw if a slow machine has let the lease run out already.
            $isHeld = $lock->extend(0.03);
            $loop($big, Item::make());
        });
    } catch (Aborted) {
    }
    gc_collect_cycles();
    return (hrtime(true) - $start) / 1e9;
};
foreach ($loops as $name => $loop) {
    echo "$name: ";
    $seconds = $stop($loop);
    $before = interrupt_gate_blocks();
    $seconds = max($seconds, $stop($loop));
    $leaks = interrupt_gate_blocks() > $before && ($before = interrupt_gate_blocks()) && $stop($loop);
    echo match (true) {
        $seconds > $limit => "took $seconds s\n",
        $leaks && interrupt_gate_blocks() > $before => "a leak\n",
        Item::$made !== Item::$destructed => "a destructor was skipped\n",
        default => "stopped\n",
    };
}

// A callback that does not throw leaves the loop as it was, though the JIT may keep its variables in registers.
function countUntil(Item $job): bool
{
    for ($rounds = $sum = 0; !$job->value; $rounds = ($rounds + 1) & 0xffff) {
        $sum = ($sum + 3) & 0xffff;
    }
    return $sum === ($rounds * 3 & 0xffff);
}

$job = Item::make();
$lock = new RedisLock('counting', $url, renew: false, onLost: fn () => $job->value = true);
$lock->lock();
$isHeld = $lock->extend(0.03);
echo 'counting: ', countUntil($job) ? "stopped\n" : "a wrong sum\n";
