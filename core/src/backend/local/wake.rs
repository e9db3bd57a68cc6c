//! What a watched file tells a waiter.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub enum Wake {
    Touched,
    Closed,
}
