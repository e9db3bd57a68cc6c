//! What sets one owner's names apart from all others'.

use std::sync::LazyLock;

use uuid::Uuid;

/// The only source of random numbers, so that a simulated run can be repeated.
pub fn random_id() -> Uuid {
    Uuid::new_v4()
}

pub fn host_name() -> &'static str {
    static NAME: LazyLock<String> =
        LazyLock::new(|| rustix::system::uname().nodename().to_string_lossy().into_owned());
    &NAME
}
