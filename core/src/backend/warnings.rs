//! What `check()` finds wrong with one server.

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
    pub fn finish(mut self, reading: Outcome<()>) -> Vec<String> {
        if let Err(failure) = reading {
            self.add(format_args!("could not read all of its settings: {failure}"));
        }
        self.found
    }
}
