//! `DistLock\Scope`.

use std::cell::Cell;

use distlock_core::engine::Scope;
use ext_php_rs::flags::ClassFlags;
use ext_php_rs::types::Zval;

use crate::exceptions::handler;
use crate::host::Host;
use crate::zend::{Class, Function, Handlers, Native, Type};

static SCOPE: Class = Class::named("DistLock\\Scope");

/// Empty once it is closed.
struct ScopeObject(Cell<Option<Scope>>);

impl ScopeObject {
    fn close(&self, host: &Host) -> i64 {
        self.0.take().map_or(0, |scope| scope.close(host) as i64)
    }
}

impl Native for ScopeObject {
    const CLONE_REFUSAL: &'static str = "A scope cannot be cloned; open a new one instead";

    fn handlers() -> &'static Handlers<Self> {
        static HANDLERS: Handlers<ScopeObject> = Handlers::new();
        &HANDLERS
    }

    fn references(&self) -> impl Iterator<Item = &Zval> {
        std::iter::empty()
    }

    fn destruct(&self) {
        self.close(&Host::PLAIN);
    }

    fn free(&self) {
        self.close(&Host::SILENT);
    }
}

pub fn register() -> ext_php_rs::error::Result<()> {
    let open =
        handler!(|call| call.this()?.initialize(ScopeObject(Cell::new(Some(Scope::open(&Host::PLAIN))))));
    let close = handler!(|call| Ok(call.this::<ScopeObject>()?.get()?.close(&Host::PLAIN)));
    let methods = [Function::constructor(&[], open), Function::new("close", &[], Type::INT, close)];
    SCOPE.register(None, ClassFlags::Final | ClassFlags::NotSerializable, &methods)?;
    SCOPE.embed::<ScopeObject>();
    Ok(())
}
