<?php

declare(strict_types=1);

namespace DistLock\Transaction;

use DistLock\LockException;
use DistLock\LostException;

/**
 * The exceptions for a transaction that was used wrongly. None is a LostException, which promises a rollback.
 *
 * @internal
 */
final class Refusal
{
    public static function alreadyOpen(): LockException
    {
        return new LockException(
            'The connection is in a transaction already, which may have read old data and would commit after the lock'
            . ' is released. Let transaction() begin the outermost one, with all the keys that it needs',
        );
    }

    public static function notTheSame(?\Exception $cause = null): LockException
    {
        return new LockException(
            'transaction() did not commit, because the work did not leave its transaction open and intact. The work'
            . ' must not commit, roll back, reconnect, leave a nested transaction open, or go on after an error that'
            . ' ends the transaction. On MySQL a change of the schema commits too. To roll back, throw',
            previous: $cause,
        );
    }

    public static function lostByCallback(LostException $lost): LockException
    {
        return new LockException(
            "The transaction was committed, and then a callback failed: {$lost->getMessage()}",
            previous: $lost,
        );
    }
}
