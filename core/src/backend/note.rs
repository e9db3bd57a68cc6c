//! What a long hold tells other machines about itself.

use std::time::Duration;

use super::holder::Holder;
use crate::clock::Lease;
use crate::sys::Process;
use crate::token::host_name;

/// The most that is kept of a file's name, and of a request.
const MAX_TEXT_BYTES: usize = 256;

pub struct Note<'a> {
    /// How long the hold has lasted by now.
    pub held: Duration,
    /// What is certain of its lease by now.
    pub lease: Lease,
    /// From [`Note::text`]. A backend stores it as it is.
    pub text: &'a [u8],
    /// False once the owner has let go. Ask as late as possible before sending.
    pub is_wanted: &'a (dyn Fn() -> bool + Sync),
}

impl Note<'_> {
    /// This host, this process, the file, the line and the request, with a NUL between them.
    pub fn text(file: &[u8], line: u32, request: &[u8]) -> Vec<u8> {
        let (pid, line) = (Process::current().id().to_string(), line.to_string());
        let file = &file[file.len().saturating_sub(MAX_TEXT_BYTES)..];
        let request = &request[..request.len().min(MAX_TEXT_BYTES)];
        [host_name().as_bytes(), pid.as_bytes(), file, line.as_bytes(), request].join(&0)
    }
}

impl Holder {
    pub fn hide_origin(&mut self) {
        (self.file, self.line, self.request) = (None, None, None);
    }

    /// Adds a note that is known to be this hold's. Later releases may append fields to its text.
    pub fn with_note(self, held: Duration, text: &[u8]) -> Self {
        let mut fields = text.split(|byte| *byte == 0);
        let [host, pid, file, line, request] =
            [(); 5].map(|()| fields.next().filter(|text| !text.is_empty()));
        let number =
            |text: Option<&[u8]>| str::from_utf8(text?).ok()?.parse().ok().filter(|number| *number != 0);
        Self {
            host: self.host.or(host.map(|host| String::from_utf8_lossy(host).into())),
            pid: self.pid.or(number(pid)),
            held: Some(held),
            file: file.map(Vec::from),
            line: number(line),
            request: request.map(Vec::from),
            ..self
        }
    }
}
