<?php

// Runs the code of one conformance test, unchanged, on FakeLocks.

declare(strict_types=1);

namespace DistLock\Harness;

require __DIR__ . '/../../php/autoload.php';
require __DIR__ . '/FakeBackend.php';
require __DIR__ . '/FakeClock.php';
require __DIR__ . '/FakeRemoteLock.php';

class_alias(Fake\FakeBackend::class, Backend::class);
class_alias(Fake\FakeClock::class, Clock::class);

preg_match('/^--FILE--\n<\?php(.*)^\?>/ms', file_get_contents($argv[1]), $code);
// The fake reads the source of its callers, so the code needs a file.
$script = tmpfile();
fwrite($script, '<?php' . str_replace('__DIR__', var_export(dirname($argv[1]), true), $code[1]));
require stream_get_meta_data($script)['uri'];
