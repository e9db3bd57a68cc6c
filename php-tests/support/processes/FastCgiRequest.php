<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** One POST request to php-fpm, under way once constructed. */
final class FastCgiRequest
{
    private const BEGIN_REQUEST = 1;
    private const END_REQUEST = 3;
    private const PARAMS = 4;
    private const STDIN = 5;
    private const STDOUT = 6;
    private const RESPONDER = 1;

    /** @var resource */
    private mixed $socket;

    private string $response = '';

    /** @param array<string, string> $server entries for $_SERVER */
    public function __construct(int $port, string $script, string $body = '', array $server = [])
    {
        $server += ['SCRIPT_FILENAME' => $script, 'REQUEST_METHOD' => 'POST', 'CONTENT_LENGTH' => strlen($body)];
        $pairs = '';
        foreach ($server as $name => $value) {
            $pairs .= pack('NN', strlen($name) | 1 << 31, strlen((string) $value) | 1 << 31) . $name . $value;
        }
        $this->socket = Port::connect($port) ?: throw new \RuntimeException("No php-fpm on port $port");
        stream_set_timeout($this->socket, (int) Clock::patience());
        fwrite(
            $this->socket,
            self::record(self::BEGIN_REQUEST, pack('nx6', self::RESPONDER))
                . self::stream(self::PARAMS, $pairs) . self::stream(self::STDIN, $body),
        );
    }

    /** Waits until the request has ended, and returns the body of the response. */
    public function output(): string
    {
        while ($this->readRecord()) {
            continue;
        }
        return explode("\r\n\r\n", $this->response, 2)[1] ?? '';
    }

    /** Waits until the page has flushed this text. */
    public function await(string $text): void
    {
        while (!str_contains($this->response, $text)) {
            $this->readRecord() || throw new \RuntimeException("The page ended without '$text': $this->response");
        }
    }

    /** Hangs up, as a browser does. */
    public function abort(): void
    {
        stream_socket_shutdown($this->socket, STREAM_SHUT_RDWR);
        fclose($this->socket);
    }

    private function readRecord(): bool
    {
        $header = stream_get_contents($this->socket, 8);
        if (strlen($header) < 8) {
            return feof($this->socket) ? false : throw new \RuntimeException("The page hangs: $this->response");
        }
        ['type' => $type, 'length' => $length, 'padding' => $padding] = unpack('x/Ctype/x2/nlength/Cpadding', $header);
        $content = substr(stream_get_contents($this->socket, $length + $padding), 0, $length);
        $this->response .= $type === self::STDOUT ? $content : '';
        return $type !== self::END_REQUEST;
    }

    private static function stream(int $type, string $bytes): string
    {
        $chunks = $bytes === '' ? [] : str_split($bytes, 0xffff);
        return implode(array_map(fn (string $chunk) => self::record($type, $chunk), [...$chunks, '']));
    }

    private static function record(int $type, string $content): string
    {
        return pack('CCnnxx', 1, $type, 1, strlen($content)) . $content;
    }
}
