<?php

declare(strict_types=1);

namespace DistLock\Console\Check;

/** Enough of the Redis and Memcached protocols to read settings, so that `check` needs no client extension. */
final class Connection
{
    private const TIMEOUT = 5;

    private const MAX_BYTES = 1 << 20;

    /** @var resource */
    private mixed $socket;

    public function __construct(ServerUrl $url, string $host, int $defaultPort)
    {
        $isOff = fn (?string $flag): bool => in_array(strtolower($flag ?? ''), ['0', 'false', 'off', 'no'], true);
        $verify = $url->option('tls_verify', 'ssl[verify_peer]');
        $files = array_filter([
            'cafile' => $url->option('tls_ca', 'ssl[cafile]'),
            'local_cert' => $url->option('tls_cert', 'ssl[local_cert]'),
            'local_pk' => $url->option('tls_key', 'ssl[local_pk]'),
        ]);
        $verifyName = $url->option('ssl[verify_peer_name]');
        $isTls = preg_match('/^((redis|valkey|memcached?)s|tls|ssl)\b/', $url->scheme)
            || $files !== [] || ($verify ?? $verifyName) !== null || !$isOff($url->option('tls') ?? '0');
        $tls = $files + ['verify_peer' => !$isOff($verify)];
        $tls['verify_peer_name'] = $tls['verify_peer'] && !$isOff($verifyName);
        [$name, $port] = ServerUrl::split($host, $defaultPort);
        $address = $port === null ? "unix://$name" : ($isTls ? 'tls' : 'tcp') . "://$name:$port";
        $context = stream_context_create(['ssl' => $tls]);
        $this->socket = @stream_socket_client($address, $code, $reason, self::TIMEOUT, context: $context)
            ?: throw new \RuntimeException($reason ?: 'cannot connect');
        stream_set_timeout($this->socket, self::TIMEOUT);
    }

    public function send(#[\SensitiveParameter] string $bytes): void
    {
        @fwrite($this->socket, $bytes);
    }

    public function line(): string
    {
        return rtrim(@fgets($this->socket, self::MAX_BYTES) ?: throw new \RuntimeException('no answer'), "\r\n");
    }

    /** @return string|list<mixed>|null the reply to a Redis command */
    public function call(#[\SensitiveParameter] string ...$command): string|array|null
    {
        $parts = array_map(fn (string $part): string => '$' . strlen($part) . "\r\n$part\r\n", $command);
        $this->send('*' . count($parts) . "\r\n" . implode($parts));
        try {
            return $this->reply();
        } catch (\UnexpectedValueException $refusal) {
            // Only the error's code: the rest may quote the arguments, and so a password.
            throw new \RuntimeException("$command[0] was refused ({$refusal->getMessage()})");
        }
    }

    /** @return string|list<mixed>|null */
    private function reply(): string|array|null
    {
        $line = $this->line();
        $length = min((int) substr($line, 1), self::MAX_BYTES);
        return match ($line[0] ?? '') {
            '+', ':' => substr($line, 1),
            '$' => $length < 0 ? null : substr((string) stream_get_contents($this->socket, $length + 2), 0, -2),
            '*' => $length < 0 ? null : array_map($this->reply(...), array_fill(0, $length, null)),
            default => throw new \UnexpectedValueException(explode(' ', substr($line, 1))[0]),
        };
    }
}
