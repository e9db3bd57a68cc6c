//! TLS through the system's OpenSSL: the settings, the context loaded from them, and its sessions.

mod context;
mod roots;
mod session;
mod settings;

pub use context::TlsContext;
pub use roots::trust_by_default;
pub use session::TlsSession;
pub use settings::{Tls, TlsVersion, Verify};
