//! The two macros through which the simulator changes this crate. `sys/simulated` has the rest of its seams.

/// True in a run of `scripts/simulate --break NAME`, to show that the simulator finds the bug that it guards.
#[cfg(feature = "simulation")]
macro_rules! flaw {
    ($name:literal) => {
        $crate::sys::simulated::system().has_flaw($name)
    };
}

#[cfg(not(feature = "simulation"))]
macro_rules! flaw {
    ($name:literal) => {
        false
    };
}

/// Hides the standard macro, so that each simulated thread has values of its own.
#[cfg(feature = "simulation")]
macro_rules! thread_local {
    ($($(#[$attribute:meta])* $visibility:vis static $name:ident: $type:ty = $value:expr);+ $(;)?) => {
        $($(#[$attribute])* $visibility static $name: $crate::sys::simulated::LocalKey<$type> =
            $crate::sys::simulated::LocalKey::new(|| $value);)+
    };
}
