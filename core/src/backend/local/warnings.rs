//! What makes a directory unsafe for locks.

use crate::backend::Warnings;
use crate::directory::Directory;
use crate::failure::Failure;

const TEMPORARY: [&str; 4] = ["/tmp", "/var/tmp", "/private/tmp", "/private/var/tmp"];

pub fn about(directory: &Directory) -> Vec<String> {
    let (mut warnings, real) = (Warnings::about(directory.address()), directory.path().canonicalize());
    if real.as_ref().is_ok_and(|real| TEMPORARY.iter().any(|root| real.starts_with(root))) {
        warnings.add(
            "clean-up jobs delete old files here, and a service with PrivateTmp sees another directory; \
             use one under /run or /dev/shm",
        );
    }
    warnings.finish(real.map(drop).map_err(Failure::from))
}
