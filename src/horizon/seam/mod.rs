//! All that differs between the console and the desktop: how an SVC is issued, where the
//! thread's own block lies, and how a Horizon address becomes a pointer.

#[cfg_attr(target_os = "horizon", path = "arm.rs")]
#[cfg_attr(all(not(target_os = "horizon"), not(leveret_loom)), path = "native.rs")]
#[cfg_attr(leveret_loom, path = "loom.rs")]
mod platform;

pub(crate) use platform::*;

/// Whether threads run on the stacks that they are given. The desktop uses the host's.
pub(crate) const USES_GIVEN_STACKS: bool = cfg!(target_os = "horizon");

/// Tells live threads apart without a kernel call. Never 0, and bits 30 and 31 are clear.
///
/// A thread that has ended may pass its key on to a later one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct ThreadKey(pub(crate) u32);
