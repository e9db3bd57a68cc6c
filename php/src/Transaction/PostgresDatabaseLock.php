<?php

declare(strict_types=1);

namespace DistLock\Transaction;

/**
 * Advisory locks of the transaction, which also work through a transaction pooler.
 *
 * @internal
 */
final class PostgresDatabaseLock extends DatabaseLock
{
    /** Whether the session may have the locks too. */
    private bool $isBridging = false;

    protected function lock(Deadline $deadline): void
    {
        foreach ($this->names as $name) {
            $this->await($name, 'SELECT pg_try_advisory_xact_lock(' . self::number($name) . ')::int', $deadline);
        }
        if (in_array($this->mark(), ['repeatable read', 'serializable'], true)) {
            $this->renewSnapshot();
            $this->mark();
        }
    }

    protected function isSameTransaction(): bool
    {
        return $this->session->value("SELECT current_setting('distlock.transaction', true)") === 'open';
    }

    public function rollBack(): void
    {
        $this->leaveBridge();
        parent::rollBack();
    }

    /**
     * Sets a value that ends with the transaction. A savepoint would make every write a subtransaction's.
     *
     * @return string the isolation level
     */
    private function mark(): string
    {
        return $this->session->value(
            "SELECT current_setting('transaction_isolation'), set_config('distlock.transaction', 'open', true)",
        );
    }

    /**
     * At these levels the first statement fixed the snapshot before it had the lock, so the previous holder's commit
     * may be invisible. Session locks carry ours over into a new transaction. Chaining keeps the level, and keeps a
     * pooler from giving the session to anyone else meanwhile.
     */
    private function renewSnapshot(): void
    {
        $this->isBridging = true;
        try {
            $this->callForEach('pg_advisory_lock');
            $this->session->run('COMMIT AND CHAIN');
            $this->callForEach('pg_advisory_xact_lock');
            $this->callForEach('pg_advisory_unlock');
            $this->isBridging = false;
        } finally {
            $this->leaveBridge();
        }
    }

    private function leaveBridge(): void
    {
        if ($this->isBridging) {
            Quietly::run(fn (): mixed => $this->session->run('ROLLBACK AND CHAIN'));
            Quietly::run(fn (): mixed => $this->callForEach('pg_advisory_unlock'));
            $this->isBridging = false;
        }
    }

    private function callForEach(string $function): void
    {
        $numbers = implode(', ', array_map(self::number(...), $this->names));
        $this->session->run("SELECT $function(number) FROM unnest(ARRAY[$numbers]::int8[]) AS number");
    }

    private static function number(string $name): string
    {
        return "x'" . substr(self::digest($name), 0, 16) . "'::int8";
    }
}
