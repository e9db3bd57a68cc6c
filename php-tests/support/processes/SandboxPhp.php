<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** This PHP with ini files and an extension directory of its own, for scripts/install to change. */
final class SandboxPhp
{
    public readonly string $dir;

    public readonly string $php;

    public readonly string $library;

    /** @param bool $scans whether it reads a directory of ini files besides php.ini */
    public function __construct(private readonly bool $scans = true)
    {
        $this->dir = realpath(TempDir::create()) . '/my php';
        $this->library = "$this->dir/ext/distlock.so";
        mkdir("$this->dir/ext", recursive: true);
        $this->php = $this->wrap('bin/php', PHP_BINARY, 'cli');
        // Otherwise the installer would change a php.ini that other tests use.
        Expect::same("$this->dir/cli/php.ini", $this->succeed([$this->php, '-r', 'echo php_ini_loaded_file();']));
    }

    /** Puts a php-fpm where PHP's own installation would, and returns its path. */
    public function addFpm(): string
    {
        Requirements::mustBeDeclared('fpm');
        $versioned = 'php-fpm' . PHP_MAJOR_VERSION . '.' . PHP_MINOR_VERSION;
        return $this->wrap('sbin/php-fpm', Binary::find('DISTLOCK_PHP_FPM', $versioned, 'php-fpm'), 'fpm');
    }

    /**
     * Runs a command with this PHP first on the PATH. DISTLOCK_EXTENSION is empty unless it is given.
     *
     * @param list<string> $command
     * @return array{int, string} exit status and output
     */
    public function run(array $command, string $extension = ''): array
    {
        $path = "$this->dir/bin:" . getenv('PATH');
        return Process::run(['env', "PATH=$path", "DISTLOCK_EXTENSION=$extension", ...$command]);
    }

    /** @param list<string> $command */
    public function succeed(array $command, string $extension = ''): string
    {
        [$status, $output] = $this->run($command, $extension);
        Expect::same(0, $status, $output);
        return $output;
    }

    /** Whether it has the extension. A warning at start-up fails the test. */
    public function loads(): bool
    {
        $output = $this->succeed([$this->php, '-r', 'echo (int) extension_loaded("distlock");']);
        Expect::matches('/^[01]$/', $output);
        return $output === '1';
    }

    /** @return array<string, string> the hash of each file that an installation may touch */
    public function files(): array
    {
        $paths = array_filter([...glob("$this->dir/*/*"), ...glob("$this->dir/*/conf.d/*")], is_file(...));
        return array_combine($paths, array_map(md5_file(...), $paths));
    }

    private function wrap(string $name, string $program, string $sapi): string
    {
        $path = "$this->dir/$name";
        mkdir(dirname($path));
        mkdir("$this->dir/$sapi/conf.d", recursive: true);
        $ini = "display_startup_errors=1\nextension_dir=\"$this->dir/ext\"\n";
        foreach (['pcntl', 'posix', 'tokenizer'] as $needed) {
            $file = ini_get('extension_dir') . "/$needed.so";
            $ini .= is_file($file) ? "extension=\"$file\"\n" : '';
        }
        file_put_contents("$this->dir/$sapi/php.ini", $ini);
        $scanned = $this->scans ? "$this->dir/$sapi/conf.d" : '';
        file_put_contents($path, sprintf(
            "#!/bin/sh\nPHPRC=%s PHP_INI_SCAN_DIR=%s exec %s \"\$@\"\n",
            ...array_map(escapeshellarg(...), ["$this->dir/$sapi", $scanned, $program]),
        ));
        chmod($path, 0755);
        return $path;
    }
}
