<?php

declare(strict_types=1);

// Include this in every request, for instance with auto_prepend_file.
//
// stats() has only the totals of the FPM worker that calls it, and a scrape reaches just one worker.
// So each worker saves its totals in a file of its own, and metrics.php reports all the files.

register_shutdown_function(function (): void {
    $directory = require __DIR__ . '/directory.php';
    ['backends' => $backends, 'waits' => $waits] = DistLock\stats();
    $file = "$directory/" . getmypid();
    file_put_contents("$file.new", json_encode(['backends' => $backends, 'waits' => $waits]));
    rename("$file.new", "$file.json");
});
