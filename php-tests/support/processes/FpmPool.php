<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** A real php-fpm pool with the extension loaded. DISTLOCK_PHP_FPM names the program. */
final class FpmPool extends Server
{
    /**
     * @param array<string, string|int> $ini
     * @param list<string> $config more lines for the pool's section
     */
    public function __construct(
        private readonly int $workers = 1,
        private readonly array $ini = [],
        private readonly array $config = [],
    ) {
        Requirements::mustBeDeclared('fpm');
        parent::__construct();
    }

    /** Runs a closure (see PortableClosure) as one request, and returns what that printed. */
    public function run(\Closure $page): string
    {
        return $this->begin($page)->output();
    }

    public function begin(\Closure $page): FastCgiRequest
    {
        return new FastCgiRequest($this->port, __DIR__ . '/script-main.php', serialize(new PortableClosure($page)));
    }

    /** Returns once the master has told its workers to stop. */
    public function beginReload(): void
    {
        $this->process->signal(SIGUSR2);
        Clock::until(fn () => str_contains($this->log(), 'Reloading in progress'), 'the reload to begin');
    }

    /** Workers outlive a killed master. */
    public function kill(): void
    {
        $this->process->freeze();
        array_map(fn (int $pid) => posix_kill($pid, SIGKILL), $this->process->children());
        parent::kill();
    }

    protected function prepare(): void
    {
        file_put_contents("$this->dir/fpm.conf", implode("\n", [
            "error_log = $this->dir/log",
            '[tests]',
            "listen = {$this->address()}",
            'pm = static',
            "pm.max_children = $this->workers",
            'clear_env = no',
            'catch_workers_output = yes',
            ...$this->config,
            '',
        ]));
    }

    protected function command(): array
    {
        return [
            Binary::find('DISTLOCK_PHP_FPM', 'php-fpm' . PHP_MAJOR_VERSION . '.' . PHP_MINOR_VERSION, 'php-fpm'),
            ...['--nodaemonize', '--allow-to-run-as-root', '--fpm-config', "$this->dir/fpm.conf"],
            ...Php::options($this->ini + ['output_buffering' => 0]),
        ];
    }
}
