<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** A process that serves requests on several PHP threads: embed-host.c, at the path in DISTLOCK_EMBED_HOST. */
final class EmbedHost
{
    public const THREADS = 8;

    public readonly Process $process;

    private readonly string $outputFile;

    private int $served = 0;

    /** @param int $requestsPerThread after which a new thread replaces it; 0 for never */
    public function __construct(int $requestsPerThread = 0)
    {
        $this->outputFile = TempDir::create() . '/output';
        $this->process = new Process(
            [...self::command(self::THREADS, $requestsPerThread), __DIR__ . '/script-main.php'],
            [0 => ['pipe', 'r'], 1 => ['file', $this->outputFile, 'a']],
        );
    }

    /**
     * @param array<string, string|int> $ini
     * @return list<string|int> to be followed by a script
     */
    public static function command(int $threads, int $requestsPerThread, array $ini = []): array
    {
        Requirements::mustBeDeclared('threads');
        return [getenv('DISTLOCK_EMBED_HOST'), $threads, $requestsPerThread, ...Php::options($ini)];
    }

    /**
     * Runs a closure (see PortableClosure) as a request for each value, on as many threads as are free.
     *
     * @param list<mixed> $values
     * @return list<string> what the requests printed, in the order in which they ended
     */
    public function serve(array $values, \Closure $page): array
    {
        foreach ($values as $value) {
            $request = new PortableClosure(fn () => $page($value));
            fwrite($this->process->pipes[0], base64_encode(serialize($request)) . "\n");
        }
        $outputs = fn () => explode("\0", file_get_contents($this->outputFile), -1);
        $earlier = $this->served;
        $this->served += count($values);
        Clock::until(
            fn () => $this->process->isRunning()
                ? count($outputs()) === $this->served
                : throw new \RuntimeException("The host ended with status {$this->process->wait()}"),
            'the requests to end',
            2 * Clock::patience(),
        );
        return array_slice($outputs(), $earlier);
    }

    /** Shuts PHP down, and returns the exit status. */
    public function finish(): int
    {
        fclose($this->process->pipes[0]);
        return $this->process->wait();
    }
}
