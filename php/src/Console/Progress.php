<?php

declare(strict_types=1);

namespace DistLock\Console;

use Symfony\Component\Console\Output\OutputInterface;

/** Says on standard error how far slow work is: in one line on a terminal, and elsewhere only with -v. */
final class Progress
{
    private const INTERVAL_NANOS = 500_000_000;

    private const CLEAR_LINE = "\r\e[K";

    private readonly bool $isOnTerminal;

    private int|float $due;

    private bool $isShown = false;

    public function __construct(private readonly OutputInterface $output)
    {
        $this->isOnTerminal = stream_isatty(STDERR) && getenv('TERM') !== 'dumb' && !$output->isQuiet();
        $this->due = $output->isVerbose() ? 0 : hrtime(true) + self::INTERVAL_NANOS;
    }

    public function show(string $text): void
    {
        if (hrtime(true) >= $this->due && ($this->isOnTerminal || $this->output->isVerbose())) {
            @fwrite(STDERR, $this->isOnTerminal ? self::CLEAR_LINE . $text : "$text\n");
            [$this->due, $this->isShown] = [hrtime(true) + self::INTERVAL_NANOS, true];
        }
    }

    public function clear(): void
    {
        if ($this->isOnTerminal && $this->isShown) {
            @fwrite(STDERR, self::CLEAR_LINE);
        }
    }
}
