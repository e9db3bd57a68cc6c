<?php

declare(strict_types=1);

namespace DistLock\Tests\Support;

use DistLock\Locks;
use Symfony\Component\HttpFoundation\Request;
use Symfony\Component\HttpFoundation\Response;
use Symfony\Component\Lock\LockFactory;

/** The autowired controller of SymfonyApp. */
final class Shop
{
    public function __construct(
        public readonly Locks $locks,
        public readonly LockFactory $lockFactory,
        public readonly LockFactory $invoiceLockFactory,
    ) {
    }

    public function sell(Request $request): Response
    {
        $lock = $this->locks->for($request->query->get('key'));
        return new Response($lock->lock(0.05) && $lock->unlock() ? 'sold' : 'busy');
    }

    /** Answers whether the session is locked. */
    public function visit(Request $request): Response
    {
        $session = $request->getSession();
        $session->set('visits', $session->get('visits', 0) + 1);
        $lock = $this->locks->for('session:' . hash('sha256', $session->getId()));
        return new Response(json_encode([$lock->key(), $lock->isLocked(), $session->get('visits')]));
    }
}
