//! Kernel threads on static stacks.
//!
//! ```
//! use leveret::thread::{Builder, Priority, Stack};
//!
//! static STACK: Stack<8192> = Stack::new();
//!
//! # leveret::test::run(|| -> leveret::Result<()> {
//! let sum = Builder::new()
//!     .name("sum")
//!     .priority(Priority::LOWEST)
//!     .spawn(&STACK, || (1..=100).sum::<u32>())?;
//! assert_eq!(sum.join(), 5050);
//! # Ok(()) });
//! ```
//!
//! Each core runs the ready thread that has the highest priority, and equals get no time slices. So
//! a thread that never blocks starves every thread of the same or a lower priority.

mod builder;
mod daemon;
#[cfg(leveret_std)]
pub(crate) mod for_std;
mod join;
#[cfg(feature = "diagnostics")]
pub(crate) mod list;
pub(crate) mod registry;
mod stack;
mod stack_info;
pub(crate) mod unowned;

use core::time::Duration;

use crate::horizon::clock::KernelTimeout;
use crate::horizon::seam::thread_key;
use crate::horizon::svc;
use crate::thread::registry::Entry;
use crate::{Error, ErrorKind, Rejected, Result};

pub use builder::{Builder, Core, Priority};
pub(crate) use daemon::Daemon;
pub use join::JoinHandle;
#[cfg(target_os = "horizon")]
#[doc(hidden)]
pub use stack::MainStack;
pub use stack::Stack;
pub(crate) use stack::{SetStack, StaticStack, set_stack, setting_id};
pub(crate) use stack_info::StackInfo;
pub use stack_info::StackUsage;

#[cfg(not(leveret_loom))]
use crate::horizon::services::apt::{Apt, CheckNew3ds, SetAppCpuTimeLimit};
pub use crate::thread::registry::Adopted;

/// Runs `body` on a new thread with the defaults of [`Builder`].
///
/// That is the main thread's priority and core, so `body` starts when the main thread blocks.
pub fn spawn<F, T, const BYTES: usize>(
    stack: &'static Stack<BYTES>,
    body: F,
) -> Result<JoinHandle<T>, Rejected<F>>
where
    F: FnOnce() -> T + Send + 'static,
    T: Send + 'static,
{
    Builder::new().spawn(stack, body)
}

/// Blocks the thread, and every task on it, for at least `duration`.
///
/// Zero gives way to threads of the same priority.
pub fn sleep(duration: Duration) {
    svc::sleep_thread(KernelTimeout::from_duration(duration));
}

/// Makes a thread that Leveret did not start known to it, until the guard is dropped.
///
/// A known thread that holds one of Leveret's internal locks is raised to the priority of the
/// highest thread that waits for it. Afterwards it returns to the priority that it had when it was
/// adopted. The main thread, Leveret's threads and threads with an executor are known already.
pub fn adopt() -> Result<Adopted> {
    Adopted::new(None)
}

/// Asks for `percent` of core 1's time, from 5 to 89, so that threads can start on [`Core::System`].
///
/// The system's services lose that share even while no thread uses it, which slows files and the
/// network. It can be changed, but not given back.
#[cfg(not(leveret_loom))]
pub fn set_system_core_share(percent: u8) -> Result<()> {
    if !(5..=89).contains(&percent) {
        let message = "the share of core 1 must be from 5 to 89 percent";
        return Err(Error::new(ErrorKind::InvalidInput, message));
    }
    Apt::connect()?.call(SetAppCpuTimeLimit {
        always_one: 1,
        percent: percent.into(),
    })
}

#[cfg(not(leveret_loom))]
fn is_new_3ds() -> Result<bool> {
    Apt::connect()?.call(CheckNew3ds {})
}

#[cfg(leveret_loom)]
fn is_new_3ds() -> Result<bool> {
    Ok(true)
}

/// The calling thread's name, if Leveret started it.
pub fn name() -> Option<&'static str> {
    current_stack().map(StackInfo::name)
}

/// How deep the calling thread's stack has been.
///
/// `None` if Leveret did not start the thread, and on the desktop, which uses the host's stacks.
pub fn stack_usage() -> Option<StackUsage> {
    current_stack()?.usage()
}

pub(crate) fn current_stack() -> Option<&'static StackInfo> {
    Entry::of(thread_key())?.stack()
}
