<?php

declare(strict_types=1);

namespace DistLock\Testing;

/**
 * Copies .phpt files to a directory for run-tests.php. A test under conformance/ is copied once for
 * each backend that meets the NEEDS line of its ENV section.
 */
final class TestPlan
{
    /** @var array<string, string> the copy's path => how to run that test alone */
    public array $tests = [];

    /** @param list<string> $backends */
    public function __construct(private readonly string $directory, private readonly array $backends)
    {
    }

    public function add(string $path): void
    {
        if (is_dir($path)) {
            array_map($this->add(...), [...glob("$path/*.phpt"), ...glob("$path/*", GLOB_ONLYDIR)]);
            return;
        }
        if (!is_file($path) || !str_ends_with($path, '.phpt')) {
            throw new \ValueError("$path is neither a .phpt file nor a directory");
        }
        $path = realpath($path);
        $name = ltrim(str_replace(dirname(__DIR__, 2) . '/', '', $path), '/');
        $source = str_replace('__DIR__', var_export(dirname($path), true), file_get_contents($path));
        if (preg_match('/^NEEDS=root$/m', $source) && posix_geteuid() !== 0) {
            fwrite(STDERR, "left out, as only root can act as other users: $name\n");
            return;
        }
        if (!str_contains($name, '/conformance/')) {
            $this->write($name, $source, $name);
            return;
        }
        $needs = preg_match('/^NEEDS=(.*)$/m', $source, $match) ? $match[1] : '';
        if (!str_contains($source, "\n--ENV--\n")) {
            $source = str_replace("\n--FILE--\n", "\n--ENV--\n--FILE--\n", $source);
        }
        foreach ($this->backends as $backend) {
            if (BackendTable::meets($backend, $needs)) {
                $this->write(
                    substr($name, 0, -strlen('phpt')) . "$backend.phpt",
                    str_replace("\n--ENV--\n", "\n--ENV--\nDISTLOCK_BACKEND=$backend\n", $source),
                    "--backend $backend $name",
                );
            }
        }
    }

    private function write(string $name, string $source, string $arguments): void
    {
        $copy = "$this->directory/$name";
        is_dir(dirname($copy)) || mkdir(dirname($copy), recursive: true);
        file_put_contents($copy, $source);
        $this->tests[$copy] = $arguments;
    }
}
