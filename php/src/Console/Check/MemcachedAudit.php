<?php

declare(strict_types=1);

namespace DistLock\Console\Check;

final class MemcachedAudit implements Audit
{
    public function warnings(ServerUrl $url): iterable
    {
        $memcached = new Connection($url, $url->name(), 11211);
        if ($url->password !== '') {
            $credentials = "$url->user $url->password";
            $memcached->send('set auth 0 0 ' . strlen($credentials) . "\r\n$credentials\r\n");
            $memcached->line();
        }
        $memcached->send("stats settings\r\n");
        $settings = [];
        while (preg_match('/^STAT (\S+) (.*)/', $memcached->line(), $stat)) {
            $settings[$stat[1]] = $stat[2];
        }
        if (($settings['evictions'] ?? throw new \RuntimeException('"stats settings" was refused')) !== 'off') {
            yield 'a full server evicts held locks; give locks a server of their own, started with -M';
        }
    }
}
