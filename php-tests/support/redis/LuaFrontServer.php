<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** A Redis whose scripts run under Lua 5.4, as they do in Dragonfly. DISTLOCK_LUA names the program. */
final class LuaFrontServer extends Server
{
    /** @param string $version what INFO gives as the version, in place of the real one */
    public function __construct(private readonly RedisServer $redis, private readonly string $version = '')
    {
        parent::__construct();
    }

    public function url(): string
    {
        return "redis://{$this->address()}";
    }

    protected function command(): array
    {
        $lua = Binary::find('DISTLOCK_LUA', 'lua5.4');
        return [$lua, __DIR__ . '/lua-front.lua', $this->port, $this->redis->port, $this->version];
    }
}
