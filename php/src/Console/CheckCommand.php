<?php

declare(strict_types=1);

namespace DistLock\Console;

use DistLock\Console\Check\Audit;
use DistLock\Console\Check\DirectoryAudit;
use DistLock\Console\Check\MemcachedAudit;
use DistLock\Console\Check\MysqlTableAudit;
use DistLock\Console\Check\RedisAudit;
use DistLock\Console\Check\ServerUrl;
use DistLock\Lock;
use Symfony\Component\Console\Input\InputArgument;
use Symfony\Component\Console\Input\InputInterface;
use Symfony\Component\Console\Output\OutputInterface;

final class CheckCommand extends LockCommand
{
    protected function configure(): void
    {
        parent::configure();
        $this
            ->setName('check')
            ->setDescription('Try a server, and warn of settings that make it unsafe for locks')
            ->addArgument('url', InputArgument::IS_ARRAY, 'In place of --server; several make a quorum')
            ->setHelp('Exit status: 0 if all is well, 1 after a warning, 69 if no lock could be taken.');
    }

    protected function url(InputInterface $input): string
    {
        return implode(',', $input->getArgument('url')) ?: parent::url($input);
    }

    protected function execute(InputInterface $input, OutputInterface $output): int
    {
        $lock = $this->lock($input, 'distlock-check:' . bin2hex(random_bytes(8)));
        $lock->synchronized(fn (): bool => $lock->isHeld(), 5.0);
        $output->writeln('ok: took and released a ' . $lock::class);
        $audit = self::auditFor($lock, $input->getOption('table') !== null);
        $servers = $audit === null ? [] : ServerUrl::parseList($this->url($input));
        $warnings = $servers === [] || count($servers) % 2 === 1 ? [] : [
            sprintf('a quorum of %d survives no more failures than one of %d', count($servers), count($servers) - 1),
        ];
        foreach ($servers as $server) {
            try {
                foreach ($audit->warnings($server) as $warning) {
                    $warnings[] = "{$server->name()}: $warning";
                }
            } catch (\RuntimeException $failure) {
                $warnings[] = "{$server->name()}: could not read all of its settings: {$failure->getMessage()}";
            }
        }
        foreach ($warnings as $warning) {
            $output->writeln('warning: ' . Text::oneLine($warning), OutputInterface::OUTPUT_RAW);
        }
        if ($warnings === []) {
            $output->writeln('ok: found no unsafe setting');
        }
        return ($warnings === [] ? ExitCode::Success : ExitCode::Warnings)->value;
    }

    /** None where taking a lock says it all: the extension refuses replicas, Galera and transaction poolers. */
    private static function auditFor(Lock $lock, bool $hasTable): ?Audit
    {
        return match (true) {
            $lock instanceof \CacheLock => new DirectoryAudit(),
            $lock instanceof \MemcacheLock => new MemcachedAudit(),
            $lock instanceof \RedisLock, $lock instanceof \RedLock => new RedisAudit($lock instanceof \RedLock),
            default => $hasTable ? new MysqlTableAudit() : null,
        };
    }
}
