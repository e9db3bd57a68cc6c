//! `DistLock\stats()`.

use distlock_core::backend;
use distlock_core::engine::EventKind;
use distlock_core::engine::stats::{self, BUCKETS, Contended, Stats, Totals};
use ext_php_rs::types::Zval;

use crate::exceptions::handler;
use crate::zend::{Function, Type, array, bytes, list, value};

pub fn function() -> Function {
    Function::new("DistLock\\stats", &[], Type::ARRAY, handler!(|_| Ok(report(&stats::snapshot()))))
}

fn report(stats: &Stats) -> Zval {
    let backends = backend::ALL.map(|kind| kind.name).into_iter().zip(stats.backends.iter().map(totals));
    array([
        ("backends", array(backends)),
        ("waits", histogram(stats)),
        ("contended", list(stats.contended.iter().map(contended))),
    ])
}

fn totals(totals: &Totals) -> Zval {
    let events = EventKind::ALL.map(EventKind::name).into_iter().zip(totals.events.map(count));
    array(events.chain([
        ("attempts", count(totals.attempts)),
        ("waited", value(totals.waited.as_secs_f64())),
        ("held", value(totals.held.as_secs_f64())),
    ]))
}

/// In the shape of a Prometheus histogram.
fn histogram(stats: &Stats) -> Zval {
    let buckets = BUCKETS.into_iter().zip(stats.waits).scan(0, |so_far, (bound, waits)| {
        *so_far += waits;
        Some((if bound.is_finite() { bound.to_string() } else { "+Inf".into() }, count(*so_far)))
    });
    array([
        ("buckets", array(buckets)),
        ("count", count(stats.waits.iter().sum())),
        ("sum", value(stats.backends.iter().map(|totals| totals.waited.as_secs_f64()).sum::<f64>())),
    ])
}

fn contended(entry: &Contended) -> Zval {
    array([
        ("key", bytes(entry.key.unprefixed())),
        ("backend", value(entry.backend.name)),
        ("count", count(entry.count)),
    ])
}

fn count(count: u64) -> Zval {
    value(count.cast_signed())
}
