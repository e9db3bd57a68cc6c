<?php

declare(strict_types=1);

// Four requests want a report that does not exist yet. One writes it, and none reads half of it.

use DistLock\Lock;

use function Examples\{inProcesses, lockUrl, scratchDirectory};

require __DIR__ . '/support.php';

$url = lockUrl();
$report = scratchDirectory() . '/report.csv';

inProcesses(4, function () use ($url, $report): void {
    $path = Lock::for('example:report', $url)->remember(
        fetch: fn (): ?string => file_exists($report) ? $report : null,
        build: function () use ($report): string {
            echo "Generating the report\n";
            // Readers take no lock, so the file gets its name only when it is complete.
            $draft = fopen("$report.draft", 'w');
            foreach (range(1, 12) as $month) {
                usleep(5_000);
                fwrite($draft, "$month,100\n");
            }
            fclose($draft);
            rename("$report.draft", $report);
            return $report;
        },
        wait: 10.0,
    );

    printf("Sending %d rows\n", count(file($path)));
});
