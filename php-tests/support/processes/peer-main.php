<?php

declare(strict_types=1);

namespace DistLock\Harness;

require __DIR__ . '/../bootstrap.php';

(new PeerContext(new Channel(STDIN, fopen('php://fd/3', 'w'))))->serve();
