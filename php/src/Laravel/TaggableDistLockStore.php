<?php

declare(strict_types=1);

namespace DistLock\Laravel;

/** A class of its own, since Laravel takes a tags() method as support for tags. */
final class TaggableDistLockStore extends DistLockStore
{
    use ForwardsTags;
}
