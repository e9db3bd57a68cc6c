//! `DistLock\locks()`, `DistLock\Listing` and `DistLock\check()`.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::sync::Arc;

use distlock_core::Result;
use distlock_core::backend::Holder;
use distlock_core::engine::{Scan, Server};
use ext_php_rs::flags::{ClassFlags, MethodFlags};
use ext_php_rs::types::Zval;
use ext_php_rs::zend::ce;

use crate::constructors::{TABLE, URL, target_of};
use crate::exceptions::handler;
use crate::lock::{HOLDER, holder_record};
use crate::options::blame;
use crate::settings;
use crate::zend::{Call, Class, Function, Handlers, Native, Parameter, Type, flow, list};

static LISTING: Class = Class::named("DistLock\\Listing");

struct Listing {
    scan: RefCell<Scan>,
    /// What the server has sent and the program has not passed yet.
    fetched: RefCell<VecDeque<Holder>>,
    position: Cell<i64>,
}

impl Native for Listing {
    const CLONE_REFUSAL: &'static str = "A listing cannot be cloned; call DistLock\\locks() again instead";

    fn handlers() -> &'static Handlers<Self> {
        static HANDLERS: Handlers<Listing> = Handlers::new();
        &HANDLERS
    }

    fn references(&self) -> impl Iterator<Item = &Zval> {
        std::iter::empty()
    }

    fn destruct(&self) {}

    fn free(&self) {}
}

impl Listing {
    /// Asks for one page unless some of the last is left. False at the end.
    fn fetch(&self) -> Result<bool> {
        // A signal handler may use this object, so it runs before any borrow.
        flow::handle_interrupts()?;
        if self.fetched.borrow().is_empty() {
            let Some(page) = self.scan.borrow_mut().next_page()? else { return Ok(false) };
            self.fetched.replace(page.into());
        }
        Ok(true)
    }

    fn current(&self) -> Result<Option<Holder>> {
        while self.fetched.borrow().is_empty() && self.fetch()? {}
        Ok(self.fetched.borrow().front().cloned())
    }

    fn next(&self) -> Result<()> {
        self.current().map(|_| drop(self.pass(1)))
    }

    fn next_page(&self) -> Result<Option<Zval>> {
        Ok(self.fetch()?.then(|| list(self.pass(usize::MAX).into_iter().map(holder_record))))
    }

    fn pass(&self, most: usize) -> Vec<Holder> {
        let mut fetched = self.fetched.borrow_mut();
        let count = most.min(fetched.len());
        self.position.set(self.position.get() + count as i64);
        fetched.drain(..count).collect()
    }

    fn rewind(&self) {
        if self.position.take() > 0 {
            self.fetched.take();
            self.scan.borrow_mut().restart();
        }
    }
}

fn this(call: &Call) -> Result<&Listing> {
    call.this()?.get()
}

pub fn register() -> ext_php_rs::error::Result<()> {
    let method = |name, returns, handler| Function::new(name, &[], returns, handler);
    let holder = Type::object(HOLDER.name).or_null();
    let methods = [
        Function::constructor(&[], handler!(|_| Ok(()))).with_flags(MethodFlags::Private),
        method("current", holder, handler!(|call| Ok(this(call)?.current()?.map(holder_record)))),
        method("key", Type::INT, handler!(|call| Ok(this(call)?.position.get()))),
        method("next", Type::VOID, handler!(|call| this(call)?.next())),
        method("rewind", Type::VOID, handler!(|call| this(call).map(Listing::rewind))),
        method("valid", Type::BOOL, handler!(|call| Ok(this(call)?.current()?.is_some()))),
        method("nextPage", Type::ARRAY.or_null(), handler!(|call| this(call)?.next_page())),
        method("scanned", Type::INT, handler!(|call| Ok(this(call)?.scan.borrow().scanned() as i64))),
    ];
    LISTING.register(None, ClassFlags::Final | ClassFlags::NotSerializable, &methods)?;
    LISTING.implement(ce::iterator());
    LISTING.embed::<Listing>();
    functions().iter().try_for_each(Function::complete)
}

pub fn functions() -> [Function; 3] {
    let pattern = Parameter::defaulted("pattern", Type::STRING, "'*'");
    [
        Function::new("DistLock\\locks", &[URL, pattern, TABLE], Type::object(LISTING.name), handler!(locks)),
        Function::new("DistLock\\check", &[URL, TABLE], Type::ARRAY, handler!(check)),
        Function::new("DistLock\\closeIdleConnections", &[], Type::VOID, handler!(close_idle_connections)),
    ]
}

/// The first page is read at once, so that a server which cannot be listed fails the call itself.
fn locks(call: &Call) -> Result<Zval> {
    let pattern = (call.positional().len() > 1).then(|| call.argument(1).string()).transpose()?;
    let (server, shows_origins) = (server(call, 2)?, settings::parsed().shows_origins.clone()?);
    let glob = pattern.as_deref().unwrap_or(b"*");
    let scan = settings::with_prefix(server.kind(), |prefix| Scan::new(server, prefix, glob, shows_origins))?;
    let listing = Listing { scan: scan.into(), fetched: RefCell::default(), position: Cell::new(0) };
    listing.fetch()?;
    LISTING.instantiate(listing)
}

fn check(call: &Call) -> Result<Vec<String>> {
    let server = server(call, 1)?;
    settings::with_prefix(server.kind(), |prefix| server.warnings(prefix))
        .map_err(blame(&["prefix"], settings::PREFIX.name))
}

fn close_idle_connections(_: &Call) -> Result<()> {
    distlock_core::net::idle::close_all();
    Ok(())
}

fn server(call: &Call, table: usize) -> Result<Arc<Server>> {
    let (urls, table) = (call.argument(0).string_or_strings()?, call.argument(table).optional_string()?);
    let (target, source) = target_of(&urls, table)?;
    Server::open(&target.map(|text| text)).map_err(blame(&["path", "server", "servers", "url"], source))
}
