<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** HAProxy in TCP mode, in front of a primary and perhaps a backup. DISTLOCK_HAPROXY names the program. */
final class HaproxyServer extends Server
{
    /** @param float $idleTimeout seconds after which it closes a silent connection */
    public function __construct(
        private readonly int $primaryPort,
        private readonly ?int $backupPort = null,
        private readonly float $idleTimeout = 3600,
    ) {
        parent::__construct();
    }

    /** The same store, through the proxy. */
    public function urlOf(Store $store): string
    {
        return str_replace($store->address(), $this->address(), $store->url());
    }

    /** New connections go to the backup. Those that are open stay with the primary. */
    public function switchToBackup(): void
    {
        $this->order('disable server locks/primary');
    }

    /** What `on-marked-down shutdown-sessions` does. */
    public function closePrimarySessions(): void
    {
        $this->order('shutdown sessions server locks/primary');
    }

    protected function prepare(): void
    {
        $millis = (int) ($this->idleTimeout * 1000);
        $backup = $this->backupPort === null ? '' : "server backup 127.0.0.1:$this->backupPort backup";
        file_put_contents("$this->dir/haproxy.cfg", <<<TEXT
            global
                maxconn 100
                nbthread 1
                stats socket $this->dir/admin level admin
            listen locks
                bind {$this->address()}
                mode tcp
                timeout connect 30s
                timeout client {$millis}ms
                timeout server {$millis}ms
                server primary 127.0.0.1:$this->primaryPort
                $backup
            TEXT . "\n");
    }

    protected function command(): array
    {
        return [Binary::find('DISTLOCK_HAPROXY', 'haproxy'), '-db', '-f', "$this->dir/haproxy.cfg"];
    }

    private function order(string $command): void
    {
        $socket = stream_socket_client("unix://$this->dir/admin");
        fwrite($socket, "$command\n");
        Expect::same('', trim(stream_get_contents($socket)), $command);
    }
}
