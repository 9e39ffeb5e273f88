//! Attaching to the host, and the hooks through which the lower layers then reach it.

use core::cell::UnsafeCell;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicI32};

use super::thread_memory::{self, Contexts};
use super::{Arbitration, Libctru, ThreadCapacity, ThreadMemory, thread_block};
use crate::horizon::clock::KernelTimeout;
use crate::horizon::host_hooks::{self, Hooks};
use crate::{Error, ErrorKind, Result, env};

struct Attachment {
    host: &'static dyn Libctru,
    contexts: Contexts,
}

struct Once {
    is_claimed: AtomicBool,
    attachment: UnsafeCell<Option<Attachment>>,
}

// SAFETY: the claimant writes the attachment before it installs the hooks, and only they read it.
unsafe impl Sync for Once {}

static ONCE: Once = Once {
    is_claimed: AtomicBool::new(false),
    attachment: UnsafeCell::new(None),
};

static HOOKS: Hooks = Hooks {
    sleep_if_negative,
    wake_sleeper: |word| arbitrate(word, SIGNAL, 1, KernelTimeout::ZERO),
    service_manager: || attachment().host.service_manager(),
    reserve: || attachment().contexts.reserve(),
    // SAFETY: the hook asks the same of its caller.
    enter: |context| unsafe { attachment().contexts.enter(attachment().host, context) },
    // SAFETY: the hook asks the same of its caller.
    leave: |context| unsafe { attachment().contexts.leave(attachment().host, context) },
    release: thread_memory::release,
};

/// Makes Leveret a guest of `host` for the rest of the process. See the [module](super).
///
/// Call it on the main thread. Until then, Leveret starts no thread in a libctru program.
///
/// # Errors
///
/// Nothing has changed after any of these.
///
/// | Kind | Cause |
/// |---|---|
/// | [`Unsupported`](ErrorKind::Unsupported) | This is not the main thread, or libctru's layout is not the expected one |
/// | [`InvalidInput`](ErrorKind::InvalidInput) | `memory` has no room for one thread |
/// | [`InUse`](ErrorKind::InUse) | Leveret is attached already |
/// | [`Full`](ErrorKind::Full) | `atexit` failed |
pub fn attach<const BYTES: usize>(
    host: &'static dyn Libctru,
    memory: &'static ThreadMemory<BYTES>,
) -> Result<ThreadCapacity> {
    let locals = host.thread_locals();
    thread_block::check_main(host.main_state(), &locals)?;
    let contexts = Contexts::new(host, locals, memory.as_ptr())?;
    let capacity = contexts.capacity;

    if ONCE.is_claimed.swap(true, Relaxed) {
        let message = "Leveret is attached to libctru already";
        return Err(Error::new(ErrorKind::InUse, message));
    }
    if !host.at_exit(shut_down) {
        ONCE.is_claimed.store(false, Relaxed);
        let message = "cannot attach: there is no room for another `atexit` handler";
        return Err(Error::new(ErrorKind::Full, message));
    }
    // SAFETY: the claim is ours, and no hook runs before it is installed.
    unsafe {
        ONCE.attachment
            .get()
            .write(Some(Attachment { host, contexts }))
    };
    // SAFETY: `Libctru` promises such a block.
    unsafe { env::set_arguments(host.arguments()) };
    host_hooks::install(&HOOKS);
    Ok(capacity)
}

/// libctru frees its heaps next, which a worker may still be using.
extern "C" fn shut_down() {
    crate::app::program::shut_down();
}

/// Only for the hooks.
fn attachment() -> &'static Attachment {
    // SAFETY: it was written before the hooks were installed, and never again.
    let Some(attachment) = (unsafe { &*ONCE.attachment.get() }) else {
        unreachable!("the hooks are installed last");
    };
    attachment
}

const SIGNAL: u8 = 0;
const WAIT_IF_LESS: u8 = 1;
const WAIT_IF_LESS_WITH_TIMEOUT: u8 = 3;

fn sleep_if_negative(word: &AtomicI32, timeout: KernelTimeout) {
    let kind = match timeout {
        KernelTimeout::FOREVER => WAIT_IF_LESS,
        _ => WAIT_IF_LESS_WITH_TIMEOUT,
    };
    arbitrate(word, kind, 0, timeout);
}

fn arbitrate(word: &AtomicI32, kind: u8, value: i32, timeout: KernelTimeout) {
    let [low, high] = timeout.words().map(i64::from);
    let request = Arbitration {
        address: word.as_ptr(),
        kind,
        value,
        timeout: high << 32 | low,
    };
    // SAFETY: the word outlives the call, and none of these kinds writes to it.
    unsafe { attachment().host.arbitrate(request) };
}
