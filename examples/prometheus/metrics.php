<?php

declare(strict_types=1);

// The page that Prometheus scrapes. Whichever worker serves it reports the whole machine.

header('Content-Type: text/plain; version=0.0.4');
echo DistLock\metrics();
