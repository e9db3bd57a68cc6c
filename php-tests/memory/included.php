<?php

declare(strict_types=1);

return take($shared, strrev($s)) . ucfirst($s);
