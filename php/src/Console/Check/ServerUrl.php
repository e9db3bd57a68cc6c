<?php

declare(strict_types=1);

namespace DistLock\Console\Check;

/** The parts of a URL that the extension has already accepted. parse_url() knows no host lists or raw passwords. */
final class ServerUrl
{
    private const PARTS = '~^(?:(?<scheme>[\w+-]+):(?://|(?=/)))?'
        . '(?:(?!/)(?<user>[^:]*?)(?::(?<password>.*))?@)?'
        . '(?<hosts>[^/?@]*)(?<path>/[^?]*)?(?:\?(?<query>.*))?$~s';

    /**
     * @param list<string> $hosts each with its port, if it has one; or the path of a socket or directory
     * @param list<string> $path
     * @param array<string, string> $options
     */
    private function __construct(
        public readonly string $scheme,
        public readonly string $user,
        #[\SensitiveParameter] public readonly string $password,
        public readonly array $hosts,
        public readonly array $path,
        public readonly array $options,
    ) {
    }

    /** @return list<self> one for each member of a quorum */
    public static function parseList(#[\SensitiveParameter] string $list): array
    {
        $servers = [];
        foreach (preg_split('~,\s*(?=[\w+-]+:/)~', trim(str_replace("\u{feff}", '', $list), " \t\r\n,")) as $text) {
            // A comma ends a URL unless it is in a password or a path, or between the hosts of a cluster.
            $isWhole = preg_match('~^(\w+\+\w+|file|flock|memory):~i', $text);
            array_push($servers, ...$isWhole ? [$text] : preg_split('/,(?!.*@)/s', $text));
        }
        return array_map(self::parse(...), array_values(array_filter(array_map(trim(...), $servers))));
    }

    public function name(): string
    {
        return implode(',', $this->hosts);
    }

    /** @return array{string, ?int} the host as a URL has it and the port, or a socket's path and null */
    public static function split(string $host, int $defaultPort): array
    {
        return match (true) {
            str_starts_with($host, '/') => [$host, null],
            filter_var($host, FILTER_VALIDATE_IP, FILTER_FLAG_IPV6) !== false => ["[$host]", $defaultPort],
            preg_match('/^(.*?)\s*:\s*(\d+)$/', $host, $parts) === 1 => [$parts[1], (int) $parts[2]],
            default => [$host, $defaultPort],
        };
    }

    /** The first of these options that is given. */
    public function option(string ...$names): ?string
    {
        return array_values(array_intersect_key($this->options, array_flip($names)))[0] ?? null;
    }

    private static function parse(#[\SensitiveParameter] string $text): self
    {
        // A wrong guess would send the password to another host.
        if (preg_match('/\?.*=.*@/s', $text) || !preg_match(self::PARTS, $text, $parts, PREG_UNMATCHED_AS_NULL)) {
            throw new \ValueError('to have the settings read, write ? in a password as %3F and @ in an option as %40');
        }
        $options = [];
        foreach (array_filter(explode('&', $parts['query'] ?? '')) as $pair) {
            [$name, $value] = explode('=', $pair, 2) + [1 => ''];
            $options[strtolower(trim(rawurldecode($name)))] = rawurldecode($value);
        }
        $scheme = strtolower($parts['scheme'] ?? '');
        $isPath = $parts['hosts'] === '' || in_array($scheme, ['file', 'flock', 'memory'], true);
        $pieces = fn (string $separator, string $text): array => array_map(
            rawurldecode(...),
            preg_split("~\s*$separator\s*~", $text, flags: PREG_SPLIT_NO_EMPTY),
        );
        return new self(
            $scheme,
            rawurldecode($parts['user'] ?? ''),
            rawurldecode($parts['password'] ?? ''),
            $isPath ? [rawurldecode($parts['hosts'] . $parts['path'])] : $pieces(',', $parts['hosts']),
            $isPath ? [] : $pieces('/', $parts['path'] ?? ''),
            $options,
        );
    }
}
