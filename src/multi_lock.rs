//! `DistLock\MultiLock`.

use std::rc::Rc;

use distlock_core::Result;
use distlock_core::engine::{Lock, MultiLock, Wait};
use ext_php_rs::flags::ClassFlags;
use ext_php_rs::types::Zval;

use crate::exceptions::handler;
use crate::guarded::{self, TTL, WAIT, WORK, refuse_temporary, wait};
use crate::host::Host;
use crate::lock::{LOCK, LockObject};
use crate::zend::clean_up::run_guarded;
use crate::zend::{Call, Class, Function, Handlers, Instance, Native, Parameter, Type, array_by_bytes, list};

static MULTI_LOCK: Class = Class::named("DistLock\\MultiLock");

struct MultiLockObject {
    lock: MultiLock,
    /// A member's hold would end with its PHP object.
    members: Vec<Zval>,
}

impl Native for MultiLockObject {
    const CLONE_REFUSAL: &'static str = guarded::CLONE_REFUSAL;

    fn handlers() -> &'static Handlers<Self> {
        static HANDLERS: Handlers<MultiLockObject> = Handlers::new();
        &HANDLERS
    }

    fn references(&self) -> impl Iterator<Item = &Zval> {
        self.members.iter()
    }

    fn destruct(&self) {
        self.lock.abandon(&Host::PLAIN);
    }

    fn free(&self) {
        self.lock.abandon(&Host::SILENT);
    }
}

pub fn register() -> ext_php_rs::error::Result<()> {
    let methods = [
        Function::constructor(&[Parameter::variadic("locks", Type::object(LOCK.name))], handler!(construct)),
        Function::new("lock", &[WAIT], Type::BOOL, handler!(|call| take(call, wait(call.argument(0))?))),
        Function::new("tryLock", &[], Type::BOOL, handler!(|call| take(call, Wait::Try))),
        Function::new("unlock", &[], Type::BOOL, handler!(|call| this(call)?.lock.unlock(&Host::PLAIN))),
        Function::new("synchronized", &[WORK, WAIT], Type::MIXED, handler!(synchronized)),
        Function::new("extend", &[TTL], Type::BOOL, handler!(extend)),
        Function::new("remaining", &[], Type::FLOAT.or_null(), handler!(remaining)),
        Function::new("isHeld", &[], Type::BOOL, handler!(|call| this(call)?.lock.is_held(&Host::PLAIN))),
        Function::new(
            "assertHeld",
            &[],
            Type::VOID,
            handler!(|call| this(call)?.lock.assert_held(&Host::PLAIN)),
        ),
        Function::new(
            "fences",
            &[],
            Type::ARRAY,
            handler!(|call| Ok(array_by_bytes(this(call)?.lock.fences(&Host::PLAIN)?))),
        ),
        Function::new("__debugInfo", &[], Type::ARRAY, handler!(debug_info)),
    ];
    MULTI_LOCK.register(
        None,
        ClassFlags::empty(),
        &[&methods[..], &guarded::serialization_refusals()].concat(),
    )?;
    MULTI_LOCK.embed::<MultiLockObject>();
    Ok(())
}

/// Empty unless `value` is a `MultiLock`.
pub fn members(value: &Zval) -> &[Rc<Lock>] {
    let object = Instance::<MultiLockObject>::of(value).and_then(|instance| instance.peek());
    object.map_or(&[], |object| object.lock.members())
}

fn this(call: &Call) -> Result<&MultiLockObject> {
    call.this()?.get()
}

fn construct(call: &Call) -> Result<()> {
    // Spreading an array with string keys passes its locks by name.
    let given: Vec<_> = call.positional().iter().chain(call.named().map(|(_, lock)| lock)).collect();
    let engine_lock = |(index, member): (usize, &&Zval)| match Instance::<LockObject>::of(member) {
        Some(member) => Ok(member.get()?.lock.clone()),
        None => Err(call.argument(index).holding(Some(member)).mismatch(LOCK.name)),
    };
    let lock = MultiLock::new(given.iter().enumerate().map(engine_lock).collect::<Result<_>>()?)?;
    let members = given.iter().map(|member| member.dereference().shallow_clone()).collect();
    call.this()?.initialize(MultiLockObject { lock, members })
}

fn take(call: &Call, wait: Wait) -> Result<bool> {
    let MultiLockObject { lock, members } = this(call)?;
    let outlasts = lock.members().iter().all(|member| member.has_min_hold());
    refuse_temporary(call, lock.lock(&Host::waiting_for(members), wait)?, outlasts)
}

fn synchronized(call: &Call) -> Result<Zval> {
    let MultiLockObject { lock, members } = this(call)?;
    run_guarded(|| guarded::synchronized(call, lock, &Host::waiting_for(members)))
}

fn extend(call: &Call) -> Result<bool> {
    this(call)?.lock.extend(&Host::PLAIN, call.argument(0).optional_float()?)
}

fn remaining(call: &Call) -> Result<Option<f64>> {
    Ok(this(call)?.lock.certain_for(&Host::PLAIN)?.map(|left| left.as_secs_f64()))
}

fn debug_info(call: &Call) -> Result<Zval> {
    guarded::debug_info(call, |MultiLockObject { members, .. }| {
        vec![("locks", list(members.iter().map(Zval::shallow_clone)))]
    })
}
