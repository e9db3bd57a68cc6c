<?php

declare(strict_types=1);

require_once __DIR__ . '/../autoload.php';
require_once __DIR__ . '/../../php-tests/support/bootstrap.php';

spl_autoload_register(static function (string $class): void {
    if (str_starts_with($class, 'DistLock\\Tests\\Support\\')) {
        require __DIR__ . '/Support' . strtr(strrchr($class, '\\'), '\\', '/') . '.php';
    } elseif ($class === "\xA9") {
        // Symfony Cache names a class so, and Debian's autoloader leaves it out.
        require 'Symfony/Component/Cache/Traits/ValueWrapper.php';
    }
});
