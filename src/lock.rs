//! `DistLock\Lock`, the base of the lock classes, and `DistLock\Holder`.

use std::rc::Rc;

use distlock_core::Result;
use distlock_core::backend::{Feature, Holder, Mode};
use distlock_core::clock::Lease;
use distlock_core::engine::{Lock, Wait};
use ext_php_rs::flags::ClassFlags;
use ext_php_rs::types::Zval;

use crate::exceptions::handler;
use crate::guarded::{self, TTL, WAIT, WORK, refuse_generator, refuse_temporary, wait};
use crate::host::Host;
use crate::zend::clean_up::run_guarded;
use crate::zend::{
    Call, Callable, Class, Function, Handlers, Native, Parameter, Type, ValueCell, bytes, list, value,
};
use crate::{constructors, once};

pub static LOCK: Class = Class::named("DistLock\\Lock");
pub static HOLDER: Class = Class::named("DistLock\\Holder");

const HOLDER_PROPERTIES: [Parameter; 10] = [
    Parameter::optional("token", Type::STRING),
    Parameter::optional("host", Type::STRING),
    Parameter::optional("pid", Type::INT),
    Parameter::optional("remaining", Type::FLOAT),
    Parameter::optional("key", Type::STRING),
    Parameter::optional("held", Type::FLOAT),
    Parameter::optional("waiters", Type::INT),
    Parameter::optional("file", Type::STRING),
    Parameter::optional("line", Type::INT),
    Parameter::optional("request", Type::STRING),
];

const TOKEN: Parameter = Parameter::required("token", Type::STRING).sensitive();

pub struct LockObject {
    pub lock: Rc<Lock>,
    /// Boxed, since few locks have any and a process may have very many locks.
    pub callbacks: Option<Box<Callbacks>>,
}

pub struct Callbacks {
    pub on_timeout: Option<Callable>,
    pub on_lost: Option<Callable>,
    /// What `on_lost` has thrown in another Fiber than that of the hold.
    pub thrown_on_lost: ValueCell,
}

impl LockObject {
    pub fn on_timeout(&self) -> Option<&Callable> {
        self.callbacks.as_ref()?.on_timeout.as_ref()
    }

    pub fn on_lost(&self) -> Option<&Callable> {
        self.callbacks.as_ref()?.on_lost.as_ref()
    }
}

impl Native for LockObject {
    const CLONE_REFUSAL: &'static str = guarded::CLONE_REFUSAL;

    fn handlers() -> &'static Handlers<Self> {
        static HANDLERS: Handlers<LockObject> = Handlers::new();
        &HANDLERS
    }

    fn references(&self) -> impl Iterator<Item = &Zval> {
        let thrown = self.callbacks.as_ref().map(|callbacks| callbacks.thrown_on_lost.for_collector());
        self.on_timeout().into_iter().chain(self.on_lost()).flat_map(Callable::references).chain(thrown)
    }

    fn is_tracked(&self) -> bool {
        self.on_lost().is_some()
    }

    fn is_idle(&self) -> bool {
        self.lock.is_idle()
    }

    fn destruct(&self) {
        self.lock.abandon(&Host::PLAIN);
    }

    fn free(&self) {
        self.lock.abandon(&Host::SILENT);
    }
}

pub fn register() -> ext_php_rs::error::Result<()> {
    HOLDER.register_constructible_record(&HOLDER_PROPERTIES, handler!(construct_holder))?;
    let methods = [
        vec![constructors::factory()],
        taking_methods(),
        once::methods(),
        holding_methods(),
        inspecting_methods(),
        guarded::serialization_refusals().into(),
    ];
    LOCK.register(None, ClassFlags::Abstract, &methods.concat())?;
    LOCK.embed::<LockObject>();
    Ok(())
}

fn taking_methods() -> Vec<Function> {
    let callable = |name| Parameter::required(name, Type::CALLABLE);
    let keep_token = Parameter::defaulted("keepToken", Type::BOOL, "false");
    vec![
        Function::new(
            "lock",
            &[WAIT],
            Type::BOOL,
            handler!(|call| take(call, Lock::lock, wait(call.argument(0))?)),
        ),
        Function::new("tryLock", &[], Type::BOOL, handler!(|call| take(call, Lock::lock, Wait::Try))),
        Function::new(
            "lockShared",
            &[WAIT],
            Type::BOOL,
            handler!(|call| take(call, Lock::lock_shared, wait(call.argument(0))?)),
        ),
        Function::new(
            "tryLockShared",
            &[],
            Type::BOOL,
            handler!(|call| take(call, Lock::lock_shared, Wait::Try)),
        ),
        Function::new("promote", &[WAIT], Type::BOOL, handler!(promote)),
        Function::new("synchronized", &[WORK, WAIT], Type::MIXED, handler!(synchronized)),
        Function::new(
            "remember",
            &[callable("fetch"), callable("build"), WAIT],
            Type::MIXED,
            handler!(remember),
        ),
        Function::new("resume", &[TOKEN, keep_token], Type::BOOL, handler!(resume)),
    ]
}

fn holding_methods() -> Vec<Function> {
    vec![
        Function::new("unlock", &[], Type::BOOL, handler!(|call| this(call)?.unlock(&Host::PLAIN))),
        Function::new("demote", &[], Type::BOOL, handler!(|call| this(call)?.demote(&Host::PLAIN))),
        Function::new("extend", &[TTL], Type::BOOL, handler!(extend)),
        Function::new("fence", &[], Type::INT, handler!(|call| this(call)?.fence(&Host::PLAIN))),
        Function::new("detach", &[TTL], Type::STRING, handler!(detach)),
        Function::new("disown", &[], Type::STRING, handler!(disown)),
        Function::new("unlockByToken", &[TOKEN], Type::BOOL, handler!(unlock_by_token)),
        Function::new(
            "forceUnlock",
            &[],
            Type::BOOL,
            handler!(|call| this(call)?.force_unlock(&Host::PLAIN)),
        ),
    ]
}

fn inspecting_methods() -> Vec<Function> {
    let holder = Type::object(HOLDER.name).or_null();
    vec![
        Function::new("remaining", &[], Type::FLOAT.or_null(), handler!(remaining)),
        Function::new("isHeld", &[], Type::BOOL, handler!(|call| this(call)?.is_held(&Host::PLAIN))),
        Function::new("assertHeld", &[], Type::VOID, handler!(|call| this(call)?.assert_held(&Host::PLAIN))),
        Function::new("features", &[], Type::ARRAY, handler!(features)),
        Function::new("isLocked", &[], Type::BOOL, handler!(|call| this(call)?.is_locked())),
        Function::new(
            "holder",
            &[],
            holder,
            handler!(|call| Ok(this(call)?.holder(&Host::PLAIN)?.map(holder_record))),
        ),
        Function::new("key", &[], Type::STRING, handler!(|call| Ok(bytes(this(call)?.key().unprefixed())))),
        Function::new("token", &[], Type::STRING.or_null(), handler!(token)),
        Function::new("holdCount", &[], Type::INT, handler!(|call| Ok(this(call)?.hold_count(&Host::PLAIN)))),
        Function::new("waited", &[], Type::FLOAT, handler!(|call| Ok(this(call)?.waited().as_secs_f64()))),
        Function::new("attempts", &[], Type::INT, handler!(|call| Ok(this(call)?.attempts()))),
        Function::new("__debugInfo", &[], Type::ARRAY, handler!(debug_info)),
    ]
}

pub fn this(call: &Call) -> Result<&Rc<Lock>> {
    Ok(&call.this::<LockObject>()?.get()?.lock)
}

/// Runs a method that may end in a call to `onTimeout`.
pub fn waiting<T>(call: &Call, method: impl FnOnce(&Rc<Lock>, &Host) -> Result<T>) -> Result<T> {
    let object = call.this::<LockObject>()?.get()?;
    let waiter = object.on_timeout().map(|_| call.this_value());
    method(&object.lock, &Host::waiting_for(waiter.as_slice()))
}

type Take = fn(&Rc<Lock>, &dyn distlock_core::engine::Host, Wait) -> Result<bool>;

fn take(call: &Call, take: Take, wait: Wait) -> Result<bool> {
    refuse_temporary(call, waiting(call, |lock, host| take(lock, host, wait))?, this(call)?.has_min_hold())
}

fn promote(call: &Call) -> Result<bool> {
    waiting(call, |lock, host| lock.promote(host, wait(call.argument(0))?))
}

fn synchronized(call: &Call) -> Result<Zval> {
    waiting(call, |lock, host| run_guarded(|| guarded::synchronized(call, lock, host)))
}

fn remember(call: &Call) -> Result<Zval> {
    let (fetch, build) = (call.argument(0).callable()?, call.argument(1).callable()?);
    let wait = wait(call.argument(2))?;
    let fetch = || Ok(Some(fetch.call([])?).filter(|found| !found.is_null() && !found.is_false()));
    guarded::result(waiting(call, |lock, host| {
        run_guarded(|| lock.remember(host, wait, fetch, || refuse_generator(build.call([])?)))
    })?)
}

fn resume(call: &Call) -> Result<bool> {
    let (token, keep_token) = (call.argument(0).string()?, call.argument(1).bool_or(false)?);
    // A temporary object only looks, so that its refusal leaves the hold as it was.
    let outlasts = keep_token || this(call)?.has_min_hold();
    let keep_token = keep_token || (!outlasts && call.is_on_temporary());
    refuse_temporary(call, this(call)?.resume(&Host::PLAIN, &token, keep_token)?, outlasts)
}

fn extend(call: &Call) -> Result<bool> {
    this(call)?.extend(&Host::PLAIN, call.argument(0).optional_float()?)
}

fn detach(call: &Call) -> Result<Zval> {
    Ok(bytes(this(call)?.detach(&Host::PLAIN, call.argument(0).optional_float()?)?.as_bytes()))
}

fn disown(call: &Call) -> Result<Zval> {
    Ok(bytes(this(call)?.disown(&Host::PLAIN)?.as_bytes()))
}

fn unlock_by_token(call: &Call) -> Result<bool> {
    this(call)?.unlock_by_token(&Host::PLAIN, &call.argument(0).string()?)
}

fn token(call: &Call) -> Result<Option<Zval>> {
    Ok(this(call)?.token(&Host::PLAIN).map(|token| bytes(token.as_bytes())))
}

fn features(call: &Call) -> Result<Zval> {
    let kind = this(call)?.kind();
    let all = [
        ("lease", Feature::Leases),
        ("fence", Feature::Fence),
        ("readers", Feature::Readers),
        ("permits", Feature::Permits),
    ];
    Ok(list(all.into_iter().filter(|(_, feature)| kind.supports(*feature)).map(|(name, _)| value(name))))
}

fn remaining(call: &Call) -> Result<Option<f64>> {
    Ok(this(call)?.certain_for(&Host::PLAIN)?.map(|left| left.as_secs_f64()))
}

/// For test doubles. PHP checks each value against the type of its property.
fn construct_holder(call: &Call) -> Result<()> {
    let (this, null) = (call.this_value(), Zval::null());
    HOLDER_PROPERTIES.iter().enumerate().try_for_each(|(index, property)| {
        HOLDER.write(&this, property.name, call.positional().get(index).unwrap_or(&null))
    })
}

pub fn holder_record(holder: Holder) -> Zval {
    HOLDER.record([
        value(holder.token.as_deref().map(bytes)),
        value(holder.host),
        value(holder.pid.map(i64::from)),
        value(holder.remaining.map(|left| left.as_secs_f64())),
        value(holder.key.as_deref().map(bytes)),
        value(holder.held.map(|held| held.as_secs_f64())),
        value(holder.waiters.map(i64::from)),
        value(holder.file.as_deref().map(bytes)),
        value(holder.line.map(i64::from)),
        value(holder.request.as_deref().map(bytes)),
    ])
}

fn debug_info(call: &Call) -> Result<Zval> {
    guarded::debug_info(call, |LockObject { lock, .. }| {
        let (name, key) = (lock.key().name(), lock.key().unprefixed());
        let ttl = lock.ttl().map(|lease| match lease {
            Lease::Finite(length) => length.as_secs_f64(),
            Lease::Endless => f64::INFINITY,
        });
        let mode = lock.mode().map(|mode| match mode {
            Mode::Exclusive => "exclusive",
            Mode::Shared => "shared",
            Mode::Permit(_) => "permit",
        });
        vec![
            ("key", bytes(key)),
            ("prefix", bytes(&name[..name.len() - key.len()])),
            ("backend", value(lock.kind().name)),
            ("server", value(lock.address())),
            ("ttl", value(ttl)),
            ("renew", value(lock.renews())),
            ("held", value(mode)),
            ("holdCount", value(i64::from(lock.hold_count(&Host::PLAIN)))),
            ("remaining", value(lock.remaining().map(|left| left.as_secs_f64()))),
        ]
    })
}
