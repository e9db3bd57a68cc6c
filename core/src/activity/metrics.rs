//! A snapshot in Prometheus's text format.
//!
//! Every backend always has every series, so that the first event of a kind shows as an increase.

use std::fmt::Display;

use super::counters::{
    self, ATTEMPTS, BOUNDS_MILLIS, EVENTS, FIRST_BUCKET, HELD_NANOS, UNLISTED, WAITED_NANOS,
};
use super::snapshot::Snapshot;
use crate::backend::{self, Kind};

impl Snapshot {
    pub fn metrics(&self) -> String {
        let mut page = Page::default();
        self.write_counters(&mut page);
        self.write_histogram(&mut page);
        self.write_gauges(&mut page);
        page.text
    }

    fn total(&self, backend: Kind, counter: usize) -> u128 {
        self.totals[counters::start_of(backend) + counter]
    }

    fn seconds(&self, backend: Kind, counter: usize) -> f64 {
        self.total(backend, counter) as f64 / 1e9
    }

    fn write_counters(&self, page: &mut Page) {
        page.family("events_total", "counter", "Lock events, by type.");
        for backend in backend::ALL {
            for (event, name) in EVENTS.iter().enumerate() {
                page.sample("", backend, &format!(",type=\"{name}\""), self.total(backend, event));
            }
        }
        page.family("attempts_total", "counter", "Attempts made by acquires that have ended.");
        page.for_each_backend(|backend| self.total(backend, ATTEMPTS));
        page.family("held_seconds_total", "counter", "The length of holds that have ended.");
        page.for_each_backend(|backend| self.seconds(backend, HELD_NANOS));
        page.family("unlisted_total", "counter", "Acquires that found no room in the activity table.");
        page.text += &format!("{} {}\n", page.name, self.totals[UNLISTED]);
    }

    fn write_histogram(&self, page: &mut Page) {
        page.family(
            "wait_seconds",
            "histogram",
            "The length of acquires that have ended, with the lock or not.",
        );
        for backend in backend::ALL {
            let bounds = BOUNDS_MILLIS.iter().map(|millis| (*millis as f64 / 1e3).to_string());
            let mut count = 0;
            for (bucket, bound) in bounds.chain(["+Inf".into()]).enumerate() {
                count += self.total(backend, FIRST_BUCKET + bucket);
                page.sample("_bucket", backend, &format!(",le=\"{bound}\""), count);
            }
            page.sample("_sum", backend, "", self.seconds(backend, WAITED_NANOS));
            page.sample("_count", backend, "", count);
        }
    }

    fn write_gauges(&self, page: &mut Page) {
        for (noun, is_holding) in [("hold", true), ("wait", false)] {
            let current = |backend| {
                self.activities
                    .iter()
                    .filter(move |one| one.backend == backend && one.is_holding == is_holding)
            };
            page.family(&format!("{noun}s"), "gauge", &format!("The number of {noun}s under way."));
            page.for_each_backend(|backend| current(backend).count());
            let help = format!("The age of the oldest {noun} under way, or 0.");
            page.family(&format!("oldest_{noun}_seconds"), "gauge", &help);
            page.for_each_backend(|backend| current(backend).next().map_or(0.0, |one| one.age.as_secs_f64()));
        }
    }
}

#[derive(Default)]
struct Page {
    text: String,
    /// Of the family being written.
    name: String,
}

impl Page {
    fn family(&mut self, name: &str, kind: &str, help: &str) {
        self.name = format!("distlock_{name}");
        self.text += &format!("# HELP {0} {help}\n# TYPE {0} {kind}\n", self.name);
    }

    fn sample(&mut self, suffix: &str, backend: Kind, more_labels: &str, value: impl Display) {
        self.text += &format!("{}{suffix}{{backend=\"{}\"{more_labels}}} {value}\n", self.name, backend.name);
    }

    fn for_each_backend<T: Display>(&mut self, value: impl Fn(Kind) -> T) {
        for backend in backend::ALL {
            self.sample("", backend, "", value(backend));
        }
    }
}
