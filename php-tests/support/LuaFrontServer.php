<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** A Redis whose scripts run under Lua 5.4, as they do in Dragonfly. DISTLOCK_LUA names the program. */
final class LuaFrontServer extends Server
{
    public function __construct(private readonly RedisServer $redis)
    {
        parent::__construct();
    }

    public function url(): string
    {
        return "redis://{$this->address()}";
    }

    protected function command(): array
    {
        return [Binary::find('DISTLOCK_LUA', 'lua5.4'), __DIR__ . '/lua-front.lua', $this->port, $this->redis->port];
    }
}
