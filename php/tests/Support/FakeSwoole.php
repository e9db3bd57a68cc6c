<?php

declare(strict_types=1);

// phpcs:disable PSR1.Classes.ClassDeclaration.MultipleClasses -- it stands in for one extension
// The part of Swoole that the package uses, on Fibers. Debian has no Swoole.

namespace Swoole {
    final class Coroutine
    {
        /** @var list<\Fiber> */
        private static array $all = [];

        public static function create(\Closure $work): void
        {
            (self::$all[] = new \Fiber($work))->start();
        }

        public static function getCid(): int
        {
            $index = array_search(\Fiber::getCurrent(), self::$all, true);
            return $index === false ? -1 : $index + 1;
        }
    }

    final class Event
    {
        /** @var array<int, array{\Fiber, Coroutine\Channel, float}> */
        public static array $suspended = [];

        /** @var array<int, array{resource, \Closure}> */
        private static array $readers = [];

        public static function add(mixed $stream, \Closure $onReadable): void
        {
            isset(self::$readers[(int) $stream]) && throw new \LogicException('The stream was added already');
            self::$readers[(int) $stream] = [$stream, $onReadable];
        }

        public static function del(mixed $stream): void
        {
            unset(self::$readers[(int) $stream]);
        }

        public static function wait(): void
        {
            while (self::$suspended !== []) {
                [$ready, $none] = [array_map(fn (array $reader) => $reader[0], self::$readers), null];
                $ready === [] ? usleep(1000) : stream_select($ready, $none, $none, 0, 1000);
                array_map(fn (int $id) => self::$readers[$id][1](), array_keys($ready));
                foreach (self::$suspended as $id => [$fiber, $channel, $until]) {
                    if ($channel->errCode !== 0 || microtime(true) >= $until) {
                        unset(self::$suspended[$id]);
                        $fiber->resume();
                    }
                }
            }
        }
    }
}

namespace Swoole\Coroutine {
    final class Channel
    {
        public int $errCode = 0;

        public function pop(float $timeout): bool
        {
            \Swoole\Coroutine::getCid() > 0 || throw new \Error('API must be called in the coroutine');
            \Swoole\Event::$suspended[] = [\Fiber::getCurrent(), $this, microtime(true) + $timeout];
            \Fiber::suspend();
            $this->errCode = $this->errCode ?: -1;
            return false;
        }

        public function close(): void
        {
            $this->errCode = -2;
        }
    }
}
