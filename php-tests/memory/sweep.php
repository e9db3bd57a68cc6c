<?php

// sweep.php URL HOW...: loses a hold at every event of varied-work.php. See interrupt-gate.c for HOW.

declare(strict_types=1);

// phpcs:disable PSR1.Files.SideEffects

require __DIR__ . '/cast.php';
require __DIR__ . '/varied-work.php';

[, $url] = $argv;
$shared = Item::make([str_repeat('v', 3)]);
$text = str_repeat('ab', 2);
$untouched = serialize([$shared, $text, error_reporting()]);
$expected = serialize(variedWork($shared, $text));
[$throws, $wasCalled] = [true, false];
$lock = new RedisLock('sweep', $url, onLost: function () use (&$throws, &$wasCalled): void {
    $wasCalled = true;
    if ($throws) {
        throw new Aborted();
    }
});
$rival = new RedisLock('sweep', $url);

$work = function (int $event, string $how) use ($lock, $rival, $shared, $text, $expected, &$throws, &$wasCalled): void {
    interrupt_gate_close();
    $rival->forceUnlock();
    interrupt_gate_open($event, $how);
    echo serialize(variedWork($shared, $text)) === $expected ? '' : "$how $event: a wrong result\n";
    interrupt_gate_finish();
    // Asking about a lost hold raises the interrupt again, which saves waiting for the background thread.
    for ($end = time() + 20; ($throws || !$wasCalled) && time() < $end;) {
        $lock->isHeld();
    }
};
$loseAt = function (int $event, string $how) use ($lock, $work, &$throws, &$wasCalled): void {
    $wasCalled = false;
    try {
        $lock->synchronized(fn () => $work($event, $how));
    } catch (Aborted) {
    } catch (DistLock\LostException) {
        echo $throws || !$wasCalled ? "$how $event: the work was not stopped\n" : '';
    }
};
$blocks = function (): int {
    Item::$shelf = null;
    gc_collect_cycles();
    return interrupt_gate_blocks();
};

// The JIT compiles what has run often.
for ($round = 0; $round < 10; $round++) {
    variedWork($shared, $text);
}
foreach (array_slice($argv, 2) as $how) {
    $throws = !str_ends_with($how, 'without throwing');
    interrupt_gate_open(PHP_INT_MAX, $how);
    variedWork($shared, $text);
    $events = PHP_INT_MAX - interrupt_gate_finish();
    for ($event = 1; $event <= $events; $event++) {
        // PHP fills a cache the first time that it runs some code, but a leak comes each time.
        for ($round = 0, $hasGrown = true; $hasGrown && $round < 3; $round++) {
            $before = $blocks();
            $loseAt($event, $how);
            $hasGrown = $blocks() > $before;
        }
        echo $hasGrown ? "$how $event: a leak\n" : '';
        if (Item::$made - 1 !== Item::$destructed) {
            echo "$how $event: ", Item::$made - 1 - Item::$destructed, " destructors too few\n";
            Item::$destructed = Item::$made - 1;
        }
        if (serialize([$shared, $text, error_reporting()]) !== $untouched) {
            exit("$how $event: something unrelated has changed\n");
        }
    }
    echo "$how: $events events\n";
}
