<?php

declare(strict_types=1);

// For use without Composer. Libraries come from the include_path, where Debian's packages put them.
spl_autoload_register(static function (string $class): void {
    $libraries = '/^(Illuminate|Doctrine\\\\DBAL|Symfony\\\\(?:Bundle|Component|Contracts)\\\\\w+)\\\\/';
    if (str_starts_with($class, 'DistLock\\')) {
        $file = __DIR__ . '/src' . strtr(strstr($class, '\\'), '\\', '/') . '.php';
    } elseif (preg_match($libraries, $class, $library)) {
        $file = stream_resolve_include_path(strtr($library[1], '\\', '/') . '/autoload.php');
    }
    if (!empty($file) && is_file($file)) {
        require_once $file;
    }
});

require_once __DIR__ . '/bootstrap.php';
