<?php

declare(strict_types=1);

// Endless work with no call in it. It has a file of its own, since the JIT leaves evaluated code alone.
return static function (): never {
    for ($count = 0;; $count ^= 1) {
    }
};
