<?php

declare(strict_types=1);

namespace DistLock\Harness;

/**
 * Copies .phpt files to a directory for run-tests.php. A test under conformance/ is copied once for
 * each backend that meets the NEEDS line of its ENV section.
 */
final class TestPlan
{
    /** @var array<string, string> the copy's path => how to run that test alone */
    public array $tests = [];

    /** @var array<string, string> the stages whose tests were passed by */
    public array $otherStages = [];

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
        $name = ltrim(str_replace(dirname(__DIR__, 3) . '/', '', $path), '/');
        $source = str_replace('__DIR__', var_export(dirname($path), true), file_get_contents($path));
        $requirements = Requirements::ofTest($source);
        if ($stage = $requirements->otherStage()) {
            $this->otherStages[$stage] = $stage;
            return;
        }
        if ($requirements->has('root') && posix_geteuid() !== 0) {
            fwrite(STDERR, "left out, as only root can act as other users: $name\n");
            return;
        }
        if (!str_contains($name, '/conformance/')) {
            if ($requirements->capabilities !== '') {
                throw new \ValueError("$name has an unknown word in its NEEDS line: $requirements->capabilities");
            }
            $this->write($name, $source, $requirements, '');
            return;
        }
        foreach ($this->backends as $backend) {
            if (BackendTable::meets($backend, $requirements->capabilities)) {
                $this->write($name, $source, $requirements, $backend);
            }
        }
    }

    private function write(string $name, string $source, Requirements $requirements, string $backend): void
    {
        $copy = "$this->directory/" . ($backend ? substr($name, 0, -strlen('phpt')) . "$backend.phpt" : $name);
        $declared = ['php', ...$requirements->needs, ...Requirements::ofBackend($backend)->needs];
        $withholding = $this->iniDirectory($requirements);
        $environment = 'DISTLOCK_DECLARED=' . implode(',', $declared) . "\nDISTLOCK_WITHHOLDING=$withholding\n"
            . 'PHP_INI_SCAN_DIR=' . $this->extensionsDirectory($declared) . ":$withholding\n"
            . ($backend ? "DISTLOCK_BACKEND=$backend\n" : '');
        // run-tests.php overrides some of the ini files' settings, but not the test's own.
        $source = self::prepend($source, 'INI', $requirements->withholdingIni());
        is_dir(dirname($copy)) || mkdir(dirname($copy), recursive: true);
        file_put_contents($copy, self::prepend($source, 'ENV', $environment));
        $this->tests[$copy] = $backend ? "--backend $backend $name" : $name;
    }

    private static function prepend(string $source, string $section, string $lines): string
    {
        return str_contains($source, "\n--$section--\n")
            ? str_replace("\n--$section--\n", "\n--$section--\n$lines", $source)
            : str_replace("\n--FILE--\n", "\n--$section--\n$lines--FILE--\n", $source);
    }

    /**
     * The machine's ini files, less those of extensions that these needs do not use. That halves each start of PHP.
     *
     * @param list<string> $needs
     */
    private function extensionsDirectory(array $needs): string
    {
        $directory = "$this->directory/extensions-" . md5(implode(' ', $needs));
        if (!is_dir($directory)) {
            mkdir($directory);
            foreach (glob(getenv('PHP_INI_SCAN_DIR') . '/*.ini') as $file) {
                $name = basename($file);
                Requirements::leavesUnloaded($needs, $name) || copy($file, "$directory/$name");
            }
        }
        return $directory;
    }

    /** Named in the environment, these settings also reach every PHP that the test starts. */
    private function iniDirectory(Requirements $requirements): string
    {
        $ini = $requirements->withholdingIni();
        $directory = "$this->directory/ini-" . md5($ini);
        is_dir($directory) || mkdir($directory);
        file_put_contents("$directory/undeclared.ini", $ini);
        return $directory;
    }
}
