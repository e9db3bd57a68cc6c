//! What a server's error means for the caller. Each backend's `errors.rs` sorts its own into these.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Refusal {
    /// Nothing was changed, and the same request may work in a moment.
    ForNow,
    /// Nothing was changed, and this is no longer the server to ask.
    Demoted,
    /// Nothing was changed: the user lacks a right, or has not logged in.
    Denied,
    /// Nothing was changed: the server lacks something that locks need.
    Unsupported,
    /// A proxy lost its server, which may have run the request.
    Unknown,
    Other,
}
