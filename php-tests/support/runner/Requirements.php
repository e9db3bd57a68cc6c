<?php

declare(strict_types=1);

namespace DistLock\Harness;

/**
 * The NEEDS line of a test's ENV section. scripts/test --all leaves a test out on a PHP that lacks one of its needs.
 * What a test did not declare is withheld from it in every run, so that a forgotten word fails at once.
 */
final class Requirements
{
    /** The need => the PHP extension that meets it. The harness reaches the SQL servers through PDO. */
    private const EXTENSIONS = [
        'mysql' => 'pdo_mysql',
        'postgres' => 'pdo_pgsql',
        'pcntl' => 'pcntl',
        'phpredis' => 'redis',
        'php-memcached' => 'memcached',
        'ffi' => 'FFI',
        'mbstring' => 'mbstring',
        'sqlite' => 'pdo_sqlite',
        'opcache' => 'Zend OPcache',
    ];

    /** The need => the extensions that are loaded only for it. `mbstring` also brings what PHPUnit wants. */
    private const LOADED_FOR = [
        'postgres' => 'pdo_pgsql',
        'phpredis' => 'redis',
        'php-memcached' => 'memcached|msgpack',
        'ffi' => 'ffi',
        'sqlite' => 'pdo_sqlite',
        'mbstring' => 'mbstring|intl|dom|xsl|\w*xml\w*|fileinfo|exif|readline|pgsql|sqlite3|mysqli',
    ];

    private const OTHERS = ['fpm', 'root', 'redis7', 'native'];

    /** The need => the variable in which a stage of scripts/test --all provides it. Other runs pass such a test by. */
    private const OF_STAGES = [
        'release' => 'DISTLOCK_RELEASE_EXTENSION',
        'threads' => 'DISTLOCK_EMBED_HOST',
        'deb' => 'DISTLOCK_DEBIAN_ROOT',
        'large' => 'DISTLOCK_LARGE',
        'memory' => 'DISTLOCK_MEMORY_CHECK',
    ];

    private const OF_BACKEND = [
        'mysql' => 'mysql',
        'mysql-table' => 'mysql',
        'postgres' => 'postgres',
        'postgres-table' => 'postgres',
    ];

    /**
     * @param list<string> $needs what the PHP and the machine must have
     * @param string $capabilities what a backend must have, as BackendTable::meets() takes it
     */
    private function __construct(public readonly array $needs, public readonly string $capabilities = '')
    {
    }

    public static function ofTest(string $source): self
    {
        return self::parse(preg_match('/^NEEDS=(.*)$/m', $source, $match) ? $match[1] : '');
    }

    public static function ofBackend(string $backend): self
    {
        return self::parse(self::OF_BACKEND[$backend] ?? '');
    }

    /** For the part of the harness that uses $need. Outside a phpt test, nothing has to be declared. */
    public static function mustBeDeclared(string $need): void
    {
        $declared = getenv('DISTLOCK_DECLARED');
        if ($declared !== false && !in_array($need, explode(',', $declared), true)) {
            throw new \LogicException("Add '$need' to the NEEDS line in the --ENV-- section of this test");
        }
    }

    /** @param list<string> $needs */
    public static function leavesUnloaded(array $needs, string $iniFile): bool
    {
        $unused = implode('|', array_diff_key(self::LOADED_FOR, array_flip($needs)));
        return (bool) preg_match("/^\d+-($unused)\.ini$/", $iniFile);
    }

    public function has(string $need): bool
    {
        return in_array($need, $this->needs, true);
    }

    /** The stage that the test belongs to, if this run is not that stage. */
    public function otherStage(): ?string
    {
        $isOther = fn (string $need) => isset(self::OF_STAGES[$need]) && !getenv(self::OF_STAGES[$need]);
        return current(array_filter($this->needs, $isOther)) ?: null;
    }

    /** The first need that this PHP does not meet. */
    public function lacked(): ?string
    {
        foreach (array_diff($this->needs, array_keys(self::OF_STAGES)) as $need) {
            $isMet = match ($need) {
                'root' => posix_geteuid() === 0,
                'native' => !Php::isEmulated(),
                'redis7' => RedisServer::majorVersion() >= 7,
                'fpm' => glob(dirname(PHP_BINARY, 2) . '/sbin/php-fpm*'),
                default => extension_loaded(self::EXTENSIONS[$need]),
            };
            if (!$isMet) {
                return self::EXTENSIONS[$need] ?? $need;
            }
        }
        return null;
    }

    /** Lines of php.ini that switch off the extensions that were not declared. */
    public function withholdingIni(): string
    {
        $functions = $this->has('pcntl') ? [] : (get_extension_funcs('pcntl') ?: []);
        $classes = array_filter(
            ['phpredis' => 'Redis', 'php-memcached' => 'Memcached'],
            fn (string $need) => !$this->has($need),
            ARRAY_FILTER_USE_KEY,
        );
        return 'disable_functions=' . implode(',', $functions) . "\ndisable_classes=" . implode(',', $classes) . "\n"
            . ($this->has('ffi') ? '' : "ffi.enable=0\n");
    }

    private static function parse(string $line): self
    {
        $words = array_filter(explode(' ', $line));
        $needs = array_intersect($words, [...array_keys(self::EXTENSIONS + self::OF_STAGES), ...self::OTHERS]);
        return new self(array_values($needs), implode(' ', array_diff($words, $needs)));
    }
}
