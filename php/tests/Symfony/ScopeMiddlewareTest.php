<?php

declare(strict_types=1);

namespace DistLock\Tests\Symfony;

use DistLock\Symfony\ScopeMiddleware;
use DistLock\Tests\Support\TestCase;
use Symfony\Component\Messenger\Exception\HandlerFailedException;
use Symfony\Component\Messenger\Handler\HandlersLocator;
use Symfony\Component\Messenger\MessageBus;
use Symfony\Component\Messenger\Middleware\HandleMessageMiddleware;
use Symfony\Component\Messenger\Stamp\ReceivedStamp;

final class ScopeMiddlewareTest extends TestCase
{
    public function testOnlyAReceivedMessageLosesWhatItStillHolds(): void
    {
        $lock = $this->plainLock();
        $handler = fn (object $message) => $lock->lock() && $message->fails ? throw new \DomainException() : null;
        $handlers = new HandleMessageMiddleware(new HandlersLocator([\stdClass::class => [$handler]]));
        $bus = new MessageBus([new ScopeMiddleware(), $handlers]);
        $received = [new ReceivedStamp('async')];

        $bus->dispatch((object) ['fails' => false], $received);
        self::assertFalse($lock->isLocked());

        $fail = fn () => $bus->dispatch((object) ['fails' => true], $received);
        self::assertThrows(HandlerFailedException::class, $fail);
        self::assertFalse($lock->isLocked());

        $bus->dispatch((object) ['fails' => false]);
        self::assertTrue($lock->unlock());
    }
}
