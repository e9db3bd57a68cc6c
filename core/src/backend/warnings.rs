//! What `check()` finds wrong with one server.
use std::time::Duration;

use crate::failure::Outcome;

/// Each says what is unsafe, and how to put it right.
pub struct Warnings {
    server: String,
    found: Vec<String>,
}

impl Warnings {
    /// `server` is a host and port, or a path. It starts each warning.
    pub fn about(server: impl ToString) -> Self {
        Self { server: server.to_string(), found: Vec::new() }
    }

    pub fn add(&mut self, warning: impl std::fmt::Display) {
        self.found.push(format!("{}: {warning}", self.server));
    }

    /// A setting that could not be read may be unsafe, so that is a warning too.
    /// For a server whose epoch cannot be seen. `needs` is what a login must have for that.
    pub fn add_forgetful(&mut self, grace: Duration, needs: &str) {
        let remedy = if grace.is_zero() {
            "remove grace=0 from the URL".into()
        } else {
            format!("that protection needs {needs}")
        };
        self.add(format_args!(
            "a restart, a flush or a failover can give a held lock to a second caller; {remedy}"
        ));
    }

    pub fn finish(mut self, reading: Outcome<()>) -> Vec<String> {
        if let Err(failure) = reading {
            self.add(format_args!("could not read all of its settings: {failure}"));
        }
        self.found
    }
}
