<?php

// A program with as many kinds of instruction as possible. Its values are counted, so that each mistake shows.

declare(strict_types=1);

function text(string $seed): string
{
    return str_repeat($seed, 2);
}

function take(mixed $a, mixed $b = null, mixed $c = [], mixed ...$rest): int
{
    return func_num_args() + count($rest);
}

function &byReference(array &$list, mixed $value): array
{
    $list[] = $value;
    return $list;
}

function sixNames(mixed $a, mixed $b, mixed $c, mixed $d, mixed $e, mixed $f): string
{
    $text = strtoupper($a);
    return $text . new SplFileInfo(strrev($a)) . strrev($f);
}

function calls(Item $shared, string $s): array
{
    $list = [$shared];
    $function = 'take';
    $out = [take(strtoupper($s), json_encode([$s]), $shared), $function(Item::make(), $list[0], strrev($s))];
    $out[] = take(c: strrev($s), a: Item::make(), extra: ucfirst($s));
    $out[] = take(...array_reverse([$s, $shared]), ...['c' => ucfirst($s)]);
    $out[] = take(...new ArrayIterator([$shared, strrev($s)]));
    $out[] = count(byReference($list, strrev($s)));
    $out[] = call_user_func('take', strrev($s), $shared) + call_user_func_array('take', array_fill(0, 2, $shared));
    $out[] = take($s ?: $shared, $list[9] ?? strrev($s), $s && strrev($s), $s ? strrev($s) : $shared);
    $out[] = $shared->missing(strrev($s), Item::make()) . Item::missingToo(ucfirst($s)) . $shared->unknown;
    $out[] = count($shared(strrev($s), key: Item::make()));
    $out[] = strtoupper(...)(strrev($s)) . $shared->self(...)()->number * 0;
    $out[] = (new Pair(strrev($s), new Pair(Item::make(), right: ucfirst($s))))->left;
    $out[] = count(new ArrayObject([$shared, strrev($s)]));
    $out[] = sixNames(f: $s, e: $shared, d: 4, c: 3, b: Item::make(), a: strrev($s));
    return $out;
}

function expressions(Item $shared, string $s): array
{
    static $calls = 0;
    $calls++;
    [$nothing, $job, $date] = [null, Item::make(), new DateTimeImmutable('2020-01-02')];
    $out = ["{$date->format('Y')} and {$date->format('m')} or $shared, {$date->format('d')}"];
    $out[] = strrev($s) . $shared . ucfirst($s) . new SplFileInfo(strrev($s));
    $job->self()->value = strrev($s);
    $job->self()->list[strrev($s)][] = Item::make(ucfirst($s));
    $job->self()->list[ucfirst($s)] ??= strrev($s);
    $job->self()->list[ucfirst($s)] ??= strrev($s);
    $job->self()->value .= strtoupper($s);
    Item::$shelf = array_fill(0, 2, $job);
    $job::$shelf = null;
    [$first, [, $second]] = array_reverse([[$s, strrev($s)], Item::make()]);
    $out[] = [strrev($s) => ucfirst($s), ...str_split($s), $second];
    $out[] = $nothing?->self()->list[strrev($s)] ?? $date?->format('Y');
    $out[] = take($nothing?->format(strrev($s)), $job?->self()?->value, $date?->format('d'));
    $out[] = @strrev(@$out['none'] . ucfirst($s));
    $out[] = isset($job->self()->list[strrev($s)]) && !empty(strrev($s)) || $job instanceof Pair;
    $out[] = $s === 'no' ? strrev($s) : ($s !== '' ? ucfirst($s) : text($s));
    $out[] = (clone $date)->format('y') + (int) strrev('12') * strlen(text($s));
    unset($job->self()->list[strrev($s)]);
    $out[] = trim($s, 'a') . str_replace('a', 'c', $s) . trim(substr(strrev($s), 1)) . dirname($s ?: 'none');
    $name = 'first';
    $out[] = ${strtolower($name)}->value . implode(',', compact('s'));
    return $out;
}

function branches(Item $shared, string $s): array
{
    $out = [];
    foreach (array_fill(0, 2, [$shared, strrev($s)]) as $key => [$item, $text]) {
        foreach (new ArrayIterator([Item::make(), $text]) as $inner) {
            if (is_string($inner) && $key === 0) {
                strrev($inner);
                continue 2;
            }
            strrev($text);
        }
        $out[] = $text;
        strrev($text);
        break;
    }
    $list = [strrev($s), ucfirst($s)];
    foreach ($list as &$each) {
        $each = strtoupper($each);
    }
    foreach (array_slice($list, 9) as $never) {
        $out[] = $never;
    }
    switch (strrev($s)) {
        case ucfirst($s):
            break;
        case strrev($s):
            $out[] = ucfirst($s);
            // no break
        default:
            strrev($s);
    }
    $out[] = take($shared, match (strrev($s)) {
        ucfirst($s) => 1,
        strrev($s) => ucfirst($s),
    }, match (strtolower('A')) {
        'a', 'b' => strrev($s),
        'c' => 3,
    });
    $count = 0;
    do {
        $out[] = "$s-$count-$s";
    } while (++$count < 2);
    again:
    if (strlen(text($s)) && $count-- > 1) {
        goto again;
    }
    return [$out, $list, firstOf($shared, $s)];
}

function firstOf(Item $shared, string $s): string
{
    foreach ([$shared, strrev($s)] as $ignored) {
        switch (strrev($s)) {
            case strrev($s):
                return ucfirst($s);
        }
    }
    return '';
}

function cleanUps(Item $shared, string $s, string $way): string
{
    foreach ([$shared, strrev($s)] as $ignored) {
        [$outer, $inner] = [new Pass(), new Pass()];
        try {
            $outer->isEntered = true;
            foreach ([Item::make()] as $ignored) {
                try {
                    $inner->isEntered = true;
                    if ($way === 'return') {
                        return strrev($s);
                    } elseif ($way === 'break') {
                        break 2;
                    } elseif ($way === 'throw') {
                        take($shared, json_decode($s, flags: JSON_THROW_ON_ERROR));
                    }
                    strrev($s);
                } finally {
                    $inner->cleanUp();
                }
            }
        } catch (LogicException) {
            return 'never';
        } catch (JsonException $error) {
            return strtoupper($error->getMessage());
        } finally {
            $outer->cleanUp();
        }
        break;
    }
    return ucfirst($s);
}

function produce(Item $shared, string $s): Generator
{
    $pass = new Pass();
    try {
        $pass->isEntered = true;
        $sent = take($shared, yield strrev($s) => Item::make(), strrev($s));
        yield from [ucfirst($s)];
        $last = yield from (function () use ($s) {
            yield strrev($s);
            return ucfirst($s);
        })();
        return $last . $sent;
    } finally {
        $pass->cleanUp();
    }
}

function coroutines(Item $shared, string $s): array
{
    $generator = produce($shared, $s);
    $out = [$generator->send(Item::make())];
    foreach (produce($shared, $s) as $key => $value) {
        $out[] = "$key$value";
    }
    $fiber = new Fiber(function (Item $item) use ($s): string {
        $pass = new Pass();
        try {
            $pass->isEntered = true;
            return strrev($s) . take($item, Fiber::suspend(ucfirst($s)), strrev($s));
        } finally {
            $pass->cleanUp();
        }
    });
    // PHP itself leaks when any exception destroys a suspended Fiber as it unwinds, so this one outlives that.
    Item::$shelf = $fiber;
    $out[] = strrev($s) . $fiber->start(Item::make());
    $fiber->resume(Item::make());
    Item::$shelf = null;
    return [$out, $fiber->getReturn()];
}

function callbacks(Item $shared, string $s): array
{
    $list = [strrev($s), ucfirst($s)];
    usort($list, fn (string $a, string $b): int => strcmp(strrev($a), strrev($b)));
    $out = [array_map('strrev', $list), array_map(fn ($text) => strrev($text) . $shared, $list)];
    $out[] = preg_replace_callback('/^./', static fn (array $match) => strtoupper($match[0]), $s);
    $out[] = (function () use (&$list) {
        return array_pop($list) . $this->unknown;
    })->call($shared);
    $out[] = strrev($s) . (include __DIR__ . '/included.php') . eval('return ucfirst($s);');
    $out[] = (string) new class (strrev($s)) {
        public function __construct(private string $text)
        {
        }

        public function __toString(): string
        {
            return ucfirst($this->text);
        }
    };
    return $out;
}

function variedWork(Item $shared, string $s): array
{
    $out = [calls($shared, $s), expressions($shared, $s), branches($shared, $s)];
    foreach (['end', 'return', 'break', 'throw'] as $way) {
        $out[] = cleanUps($shared, $s, $way);
    }
    return [$out, coroutines($shared, $s), callbacks($shared, $s)];
}
