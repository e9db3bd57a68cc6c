//! The options of a lock, and their limits.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use crate::activity::Publisher;
use crate::backend::{Backend, Feature, Kind, Lifetime, Mode};
use crate::clock::Lease;
use crate::error::{Error, Result};
use crate::token::Token;

pub const MAX_PERMITS: i64 = 10_000;
const DEFAULT_TTL: f64 = 30.0;
const SHORTEST_SECONDS: f64 = 0.001;
pub(super) const LONGEST_SECONDS: f64 = 10.0 * 365.0 * 86_400.0;
const DEFAULT_RETRY_INTERVAL: Duration = Duration::from_millis(100);

/// As the caller gave them. Times are seconds.
#[derive(Debug, Clone, PartialEq)]
pub struct Options<'a> {
    pub ttl: Option<f64>,
    /// The lease when no `ttl` is given.
    pub default_ttl: f64,
    pub renew: Option<bool>,
    pub max_hold: Option<f64>,
    pub retry_interval: Option<f64>,
    pub retry_count: Option<i64>,
    pub permits: i64,
    pub token: Option<&'a [u8]>,
    pub min_hold: Option<f64>,
    /// Whether it shares a hold with the other such objects of its fiber.
    pub reentrant: bool,
    /// Whether the thread is interrupted when a hold is lost.
    pub watches: bool,
    pub max_waiters: Option<i64>,
    /// The limit when no `max_waiters` is given.
    pub default_max_waiters: Option<u32>,
    /// The directory of the activity table. Without one the lock is not listed.
    pub activity_path: Option<&'a [u8]>,
    /// Whether it tells, and is told, where in the program a lock was taken.
    pub shows_origins: bool,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self {
            ttl: None,
            default_ttl: DEFAULT_TTL,
            renew: None,
            max_hold: None,
            retry_interval: None,
            retry_count: None,
            permits: 1,
            token: None,
            min_hold: None,
            reentrant: false,
            watches: false,
            max_waiters: None,
            default_max_waiters: None,
            activity_path: None,
            shows_origins: true,
        }
    }
}

/// Checked options, fitted to one backend.
pub(super) struct Policy {
    pub lifetime: Lifetime,
    pub lease: Lease,
    longest_unseen_lease: Lease,
    pub renew: bool,
    pub max_hold: Option<Duration>,
    pub min_hold: Option<Duration>,
    pub reentrant: bool,
    pub watches: bool,
    pub retry_interval: Duration,
    /// `retryCount * retryInterval`
    pub retry_limit: Option<Duration>,
    /// What `lock()` takes.
    pub mode: Mode,
    pub token: Option<Token>,
    pub max_waiters: Option<u32>,
    /// A listener hears of `Shed` only from a lock that asked for a limit itself.
    pub reports_shed: bool,
    pub publisher: Option<Rc<Publisher>>,
    pub shows_origins: bool,
}

/// The options lack the token and the path, which the policy has.
struct Latest(Options<'static>, Kind, Rc<Policy>);

thread_local!(static LATEST: RefCell<[Option<Latest>; 2]> = const { RefCell::new([None, None]) });

impl Policy {
    /// Locks that are made alike, one after another, are checked once and keep one copy. A framework's
    /// adapter takes turns with two kinds.
    pub fn shared(options: &Options, backend: &dyn Backend) -> Result<Rc<Self>> {
        let plain = Options { token: None, activity_path: None, ..*options };
        let (own_kind, lifetime) = (backend.kind(), backend.lifetime());
        LATEST.with_borrow_mut(|latest| {
            let fits = |Latest(known, kind, policy): &&Latest| {
                (known, *kind, policy.lifetime) == (&plain, own_kind, lifetime)
                    && policy.token.as_ref().map(Token::as_bytes) == options.token
                    && policy.publisher.as_deref().map(Publisher::path) == options.activity_path
            };
            if let Some(Latest(.., policy)) = latest.iter().flatten().find(fits) {
                return Ok(policy.clone());
            }
            let policy = Rc::new(Self::new(options, backend)?);
            latest[1] = latest[0].replace(Latest(plain, own_kind, policy.clone()));
            Ok(policy)
        })
    }

    #[cold]
    fn new(options: &Options, backend: &dyn Backend) -> Result<Self> {
        let (kind, lifetime) = (backend.kind(), backend.lifetime());
        let lease = fit_lease(options.ttl.unwrap_or(options.default_ttl), lifetime)?;
        let renew = match lifetime {
            Lifetime::Lease { .. } => options.renew.unwrap_or(true),
            Lifetime::Session { .. } => true,
            Lifetime::Process => false,
        };
        let max_hold = match options.max_hold {
            Some(seconds) => lease_for("maxHold", seconds)?.length(),
            None => None,
        };
        if let Some(max_hold) = max_hold {
            kind.require(Feature::Leases, "maxHold")?;
            check_storable("maxHold", lease.min(Lease::Finite(max_hold)), lifetime)?;
        }
        let retry_interval = match options.retry_interval {
            Some(seconds) if seconds > 0.0 && seconds <= LONGEST_SECONDS => Duration::from_secs_f64(seconds),
            Some(_) => {
                return Err(Error::invalid("retryInterval", "must be above 0 seconds and at most 10 years"));
            }
            None => DEFAULT_RETRY_INTERVAL,
        };
        let retry_limit = match options.retry_count {
            Some(..0) => return Err(Error::invalid("retryCount", "must be 0 or more")),
            Some(count) => Some(retry_interval.saturating_mul(count.try_into().unwrap_or(u32::MAX))),
            None => None,
        };
        let mode = match options.permits {
            1 => Mode::Exclusive,
            2..=MAX_PERMITS => {
                kind.require(Feature::Permits, "permits")?;
                Mode::Permit(options.permits as u32)
            }
            _ => return Err(Error::invalid("permits", format!("must be between 1 and {MAX_PERMITS}"))),
        };
        let min_hold = options.min_hold.map(|seconds| check_min_hold(seconds, backend, mode)).transpose()?;
        let token = options.token.map(Token::chosen).transpose()?;
        let max_waiters = match options.max_waiters {
            Some(..0) => return Err(Error::invalid("maxWaiters", "must be 0 or more")),
            Some(count) => Some(count.try_into().unwrap_or(u32::MAX)),
            None => options.default_max_waiters,
        };
        Ok(Self {
            lifetime,
            lease,
            longest_unseen_lease: lease_from_seconds(options.default_ttl.min(DEFAULT_TTL)).unwrap_or(lease),
            renew: renew && lease != Lease::Endless,
            max_hold,
            min_hold: min_hold.flatten(),
            reentrant: options.reentrant,
            watches: options.watches,
            retry_interval,
            retry_limit,
            mode,
            token,
            max_waiters,
            reports_shed: options.max_waiters.is_some(),
            publisher: options.activity_path.and_then(|path| Publisher::of(path).ok()),
            shows_origins: options.shows_origins,
        })
    }

    pub fn has_lease(&self) -> bool {
        matches!(self.lifetime, Lifetime::Lease { .. })
    }

    /// The lease for a `ttl` given to a method, or else the lock's own.
    pub fn lease_or_default(&self, ttl: Option<f64>) -> Result<Lease> {
        ttl.map_or(Ok(self.lease), |seconds| fit_lease(seconds, self.lifetime))
    }

    /// The lease with which a hold begins.
    pub fn full_lease(&self) -> Lease {
        let lease = self.lease.min(self.max_hold.map_or(Lease::Endless, Lease::Finite));
        self.min_hold.map_or(lease, |least| lease.max(Lease::Finite(least)))
    }

    /// The lease to ask for in an attempt. One whose outcome is unknown cannot be taken back under a
    /// chosen token, so it asks for little, and the owner extends that.
    pub fn first_lease(&self) -> Lease {
        let is_chosen = self.token.is_some() && self.has_lease();
        self.full_lease().min(if is_chosen { self.longest_unseen_lease } else { Lease::Endless })
    }

    /// Whether the lease may begin a little early, and is short enough for a hold that nobody may ever see.
    pub fn suits_direct_hand_over(&self) -> bool {
        let is_exact = !self.renew || self.min_hold.is_some() || self.max_hold.is_some();
        !is_exact && self.token.is_none() && self.lease <= self.longest_unseen_lease
    }

    /// The token for a new hold, which has inherited that `minimum`.
    pub fn token_keeping(&self, minimum: Option<Duration>) -> Token {
        match &self.token {
            Some(chosen) => chosen.clone(),
            None if self.has_lease() => self.generate_token(minimum),
            None => Token::default(),
        }
    }

    pub fn generate_token(&self, minimum: Option<Duration>) -> Token {
        self.min_hold.max(minimum).map_or_else(Token::generate, Token::generate_with_minimum)
    }
}

pub fn lease_from_seconds(seconds: f64) -> Result<Lease> {
    lease_for("ttl", seconds)
}

fn lease_for(parameter: &'static str, seconds: f64) -> Result<Lease> {
    if seconds == f64::INFINITY {
        Ok(Lease::Endless)
    } else if (SHORTEST_SECONDS..=LONGEST_SECONDS).contains(&seconds) {
        Ok(Lease::Finite(Duration::from_secs_f64(seconds)))
    } else {
        Err(Error::invalid(
            parameter,
            format!("must be between {SHORTEST_SECONDS} seconds and 10 years, or INF"),
        ))
    }
}

/// `None` for zero.
fn check_min_hold(seconds: f64, backend: &dyn Backend, mode: Mode) -> Result<Option<Duration>> {
    if seconds == 0.0 {
        return Ok(None);
    }
    let Ok(lease @ Lease::Finite(length)) = lease_for("minHold", seconds) else {
        return Err(Error::invalid(
            "minHold",
            format!("must be 0, or between {SHORTEST_SECONDS} seconds and 10 years"),
        ));
    };
    backend.kind().require(Feature::Leases, "minHold")?;
    if mode != Mode::Exclusive {
        return Err(Error::Unsupported("a lock with permits does not support minHold".into()));
    }
    check_storable("minHold", lease, backend.lifetime()).map(|()| Some(length))
}

/// Backends without leases check a `ttl` and then ignore it, so that one configuration fits all.
fn fit_lease(seconds: f64, lifetime: Lifetime) -> Result<Lease> {
    let lease = lease_from_seconds(seconds)?;
    check_storable("ttl", lease, lifetime)?;
    Ok(match lifetime {
        Lifetime::Lease { .. } => lease,
        Lifetime::Session { silence } => Lease::Finite(silence),
        Lifetime::Process => Lease::Endless,
    })
}

fn check_storable(parameter: &'static str, lease: Lease, lifetime: Lifetime) -> Result<()> {
    match (lease, lifetime) {
        (Lease::Finite(length), Lifetime::Lease { longest }) if length > longest => {
            let or_endless = if parameter == "minHold" { "" } else { ", or INF" };
            let reason = format!("must be at most {} seconds on this backend{or_endless}", longest.as_secs());
            Err(Error::invalid(parameter, reason))
        }
        _ => Ok(()),
    }
}
