<?php

declare(strict_types=1);

// Sends lock events to a PSR-3 logger. Needs psr/log, from Composer or from Debian's php-psr-log.

use DistLock\{Event, Lock};
use Psr\Log\{AbstractLogger, LogLevel};

use function Examples\lockUrl;

require __DIR__ . '/support.php';
require is_file('vendor/autoload.php') ? 'vendor/autoload.php' : 'Psr/Log/autoload.php';

// Stands in for your application's logger.
$logger = new class extends AbstractLogger {
    /** @param array<string, mixed> $context */
    public function log(mixed $level, mixed $message, array $context = []): void
    {
        echo "[$level] $message ", json_encode($context, JSON_INVALID_UTF8_SUBSTITUTE), "\n";
    }
};

// The listener lasts for one request, so set it where the application starts.
DistLock\listen(function (Event $event) use ($logger): void {
    $level = match ($event->type) {
        'lost', 'error' => LogLevel::ERROR,
        'timeout' => LogLevel::WARNING,
        'acquired' => $event->waited > 1.0 ? LogLevel::NOTICE : LogLevel::DEBUG,
        default => LogLevel::DEBUG,
    };
    $logger->log($level, "Lock $event->type", [
        'key' => $event->key,
        'backend' => $event->backend,
        'attempts' => $event->attempts,
        'waited' => round($event->waited, 3),
        'held' => round($event->held, 3),
    ]);
});

$url = lockUrl();
Lock::for('example:invoice:9', $url)->synchronized(function () use ($url): void {
    $rival = Lock::for('example:invoice:9', $url);
    if ($rival->tryLock() || $rival->lock(wait: 0.1)) {
        $rival->unlock();
    }
});
