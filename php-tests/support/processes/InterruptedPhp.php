<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** Runs the programs of php-tests/memory, with the extension that decides where an interrupt arrives. */
final class InterruptedPhp
{
    private const PROGRAMS = __DIR__ . '/../../memory';
    private const OPCACHE = ['opcache.enable_cli' => 1, 'opcache.file_update_protection' => 0];
    private const JIT = self::OPCACHE + [
        'opcache.jit_buffer_size' => '32M',
        'opcache.jit_hot_func' => 2,
        'opcache.jit_hot_loop' => 2,
        'opcache.jit_hot_return' => 2,
        'opcache.jit_hot_side_exit' => 2,
    ];
    private const ENGINES = [
        'plain' => [],
        'opcache' => self::OPCACHE + ['opcache.jit' => 'disable'],
        'tracing' => self::JIT + ['opcache.jit' => 'tracing'],
        'function' => self::JIT + ['opcache.jit' => 'function'],
    ];

    private readonly string $gate;
    private readonly string $url;

    public function __construct(private readonly Backend $redis, private readonly bool $underValgrind = false)
    {
        $this->url = $redis->url();
        $this->gate = TempDir::create() . '/interrupt-gate.so';
        $config = dirname(PHP_BINARY) . '/php-config' . substr(basename(PHP_BINARY), strlen('php'));
        $includes = explode(' ', trim(Process::run([$config, '--includes'])[1]));
        $flags = ['-shared', '-fPIC', '-nostdlib', '-D_GNU_SOURCE', '-w', ...$includes];
        Expect::same([0, ''], Process::run(['cc', ...$flags, '-o', $this->gate, self::PROGRAMS . '/interrupt-gate.c']));
    }

    /** @param string $engine plain, opcache, or a kind of JIT: tracing or function */
    public function expectHarmlessEverywhere(string $engine): void
    {
        $isCompiled = self::isCompiled($engine);
        $ways = $isCompiled ? ['allocation', 'allocation, without throwing'] : ['before', 'next check'];
        $ways = array_slice($ways, 0, $this->underValgrind ? 2 : 1);
        $output = $this->run($engine, ['sweep.php', $this->url, ...$ways], countsInstructions: !$isCompiled);
        Expect::matches('/\A([a-z, ]+: \d{3,} events\n){' . count($ways) . '}\z/', $output, $engine);
    }

    public function expectLoopsStopped(string $engine): void
    {
        // The checks for a deleted key add 0.4 s to this.
        $output = $this->run($engine, ['loops.php', $this->url, (string) Clock::scaled(0.6)]);
        Expect::matches('/\A([\w ]+: stopped\n){20,}\z/', $output, $engine);
    }

    private static function isCompiled(string $engine): bool
    {
        return isset(self::ENGINES[$engine]['opcache.jit_buffer_size']);
    }

    /** @param non-empty-list<string> $arguments */
    private function run(string $engine, array $arguments, bool $countsInstructions = false): string
    {
        $command = Php::command(self::ENGINES[$engine] + ['pcre.jit' => 0]);
        if ($engine !== 'plain' && !extension_loaded('Zend OPcache')) {
            array_push($command, '-d', 'zend_extension=opcache');
        }
        if ($this->underValgrind) {
            $suppressions = '--suppressions=' . __DIR__ . '/valgrind.supp';
            $options = ['--quiet', '--fair-sched=yes', '--vgdb=no', '--read-inline-info=no', '--trace-children=yes'];
            // The JIT of PHP 8.4 reads memory that it has not written, on purpose.
            $options[] = '--undef-value-errors=' . (self::isCompiled($engine) ? 'no' : 'yes');
            array_unshift($command, 'valgrind', $suppressions, ...$options);
        }
        array_push($command, '-d', "extension=$this->gate", self::PROGRAMS . '/' . array_shift($arguments));
        // glibc overwrites what is freed, so that using it is likely to show without Valgrind too.
        $environment = ['USE_ZEND_ALLOC' => '0', 'USE_TRACKED_ALLOC' => '0', 'MALLOC_PERTURB_' => '90'];
        $environment += $countsInstructions ? ['INTERRUPT_GATE_STEPS' => '1'] : [];
        [$status, $output] = Process::run([...$command, ...$arguments], $environment);
        return $status === 0 ? $output : "$output\nexit status $status";
    }
}
