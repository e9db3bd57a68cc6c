--TEST--
A garbled login is a BackendException
--ENV--
NEEDS=mysql postgres
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../support/bootstrap.php';

$refuses = function (string $name, string $replies, string $why) {
    $backend = Backend::start($name)->proxied()->withOptions('password=secret&sslmode=disable');
    $backend->proxies[0]->replaceReplies($replies);
    Expect::throws(BackendException::class, $backend->lock('key')->tryLock(...), $why);
};

$packet = fn (string $payload) => pack('V', strlen($payload)) . $payload;
$greeting = "\x0a8.0.0\0" . pack('Va9vCvvCx10a13', 1, 'scramble', 0xf7ff, 45, 2, 0x28, 21, 'twelve bytes');
$asksForPassword = $packet("{$greeting}caching_sha2_password\0") . $packet("\x01\x04");
foreach (['MII=', str_repeat('A', 4000)] as $key) {
    $pem = "-----BEGIN PUBLIC KEY-----\n$key\n-----END PUBLIC KEY-----";
    $refuses('mysql', $asksForPassword . $packet("\x01$pem"), 'malformed login challenge');
}

$notice = pack('aNx', 'N', 5);
$refuses('postgres', str_repeat($notice, 2000), 'does not finish the login');
echo "done\n";
?>
--EXPECTF--
%Adone
