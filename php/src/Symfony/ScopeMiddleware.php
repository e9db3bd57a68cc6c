<?php

declare(strict_types=1);

namespace DistLock\Symfony;

use DistLock\Scope;
use Symfony\Component\Messenger\Envelope;
use Symfony\Component\Messenger\Middleware\MiddlewareInterface;
use Symfony\Component\Messenger\Middleware\StackInterface;
use Symfony\Component\Messenger\Stamp\ReceivedStamp;

/** Releases what the handlers of a message from a transport still hold at their end. */
final class ScopeMiddleware implements MiddlewareInterface
{
    public function handle(Envelope $envelope, StackInterface $stack): Envelope
    {
        $scope = $envelope->last(ReceivedStamp::class) === null ? null : new Scope();
        try {
            return $stack->next()->handle($envelope, $stack);
        } finally {
            $scope?->close();
        }
    }
}
