//! Starting a thread and getting its result.

use core::fmt;
use core::marker::PhantomData;
use core::mem::ManuallyDrop;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

use super::unowned::{self, Source};
use super::{Builder, StackInfo, StackUsage, StaticStack};
use crate::base::shutdown::StuckThread;
use crate::horizon::clock::KernelTimeout;
use crate::horizon::exit_limit::ExitLimit;
use crate::horizon::svc::{self, Waited};
use crate::horizon::{Handle, exception_handler, notes, seam};
use crate::{Rejected, Result};

/// The least stack for a closure `F` and its result `T`. They take turns at the top, and the first
/// frame has a copy of each.
const fn bytes_to_start<F, T>() -> usize {
    const LEAST_ROOM: usize = 1024;
    let closure = size_of::<F>() + align_of::<F>();
    let result = size_of::<T>() + align_of::<T>();
    let top = if closure > result { closure } else { result };
    top + closure + result + LEAST_ROOM
}

/// A running thread. A task can await it. Dropping the handle lets the thread run on, and has an
/// `Err` that it gives printed.
///
/// The stack can be used again once the thread has been joined, or has ended after the drop.
pub struct JoinHandle<T> {
    thread: ManuallyDrop<Handle>,
    stack: &'static StackInfo,
    /// [`drop_result`], whose bound a destructor cannot have.
    drop_result: unsafe fn(&StackInfo),
    result: PhantomData<T>,
}

/// # Safety
///
/// The thread on `stack` must have left a `T`, which is the caller's.
unsafe fn drop_result<T: 'static>(stack: &StackInfo) {
    let source = Source::Thread { name: stack.name() };
    // SAFETY: the caller's promise.
    unsafe {
        unowned::check(source, &*place_of::<T>(stack));
        place_of::<T>(stack).drop_in_place();
    }
}

/// Where a `V` lies when it is kept at the top of the stack.
fn place_of<V>(stack: &StackInfo) -> *mut V {
    let place = stack.top().wrapping_sub(size_of::<V>());
    place.map_addr(|at| at & !(align_of::<V>() - 1)).cast()
}

impl<T: Send + 'static> JoinHandle<T> {
    pub(super) fn start<F, S: StaticStack>(
        settings: Builder,
        stack: &'static S,
        body: F,
    ) -> Result<Self, Rejected<F>>
    where
        F: FnOnce() -> T + Send + 'static,
    {
        const {
            assert!(
                bytes_to_start::<F, T>() <= S::BYTES,
                "the stack is too small: it must hold the thread's closure and its result, \
                 the larger of them again, and 1 KiB more"
            );
        }
        notes::thread_entry!(entry::<F, T>, S);
        let stack = match stack.claim(settings.name) {
            Ok(stack) => stack,
            Err(error) => return Err(Rejected::new(error, body)),
        };
        if let Err(error) = stack.context.make(|| super::current_stack().is_some()) {
            // SAFETY: the claim is ours, and no thread started.
            unsafe { stack.give_up() };
            return Err(Rejected::new(error, body));
        }
        stack.one_side_done.store(false, Relaxed);
        let closure = place_of::<F>(stack);
        let frames = closure.cast::<u8>().min(place_of::<T>(stack).cast());
        let frames = frames.map_addr(|at| at & !7);
        // SAFETY: the claim is ours and no thread is on the stack, in which the closure fits.
        unsafe {
            stack.paint_below(stack.top());
            closure.write(body);
        }
        let (priority, core) = (settings.priority.level(), settings.core as u32);
        let argument = seam::address_of(stack);
        // SAFETY: the claim lasts until the handle is signalled, and `entry` finds its closure.
        match unsafe { svc::create_thread(entry::<F, T>, argument, frames, priority, core) } {
            Ok(thread) => Ok(Self {
                thread: ManuallyDrop::new(thread),
                stack,
                drop_result: drop_result::<T>,
                result: PhantomData,
            }),
            Err(code) => {
                // SAFETY: no thread started, so the closure and the claim are still ours.
                let body = unsafe { closure.read() };
                // SAFETY: as above.
                unsafe {
                    stack.context.cancel();
                    stack.give_up();
                }
                Err(Rejected::new(settings.explain(code), body))
            }
        }
    }
}

/// # Safety
///
/// `stack` must be the address of a claimed `StackInfo` at whose top lies an `F`.
unsafe extern "C" fn entry<F: FnOnce() -> T, T: 'static>(stack: u32) {
    exception_handler::use_main_threads();
    // SAFETY: the caller's promise.
    unsafe { live::<F, T>(&*seam::pointer_to(stack)) };
    // SAFETY: this is the entry function's last act.
    unsafe { svc::exit_thread() };
}

/// Out of line, so that no large frame can fault before the thread has a handler.
///
/// # Safety
///
/// As for [`entry`].
#[inline(never)]
unsafe fn live<F: FnOnce() -> T, T: 'static>(stack: &'static StackInfo) {
    let work = || {
        // SAFETY: the closure is read once, here.
        let result = unsafe { place_of::<F>(stack).read() }();
        // Before anything trusts memory that an overflow may have hit.
        stack.check();
        // SAFETY: the place lies above the frames, and the handle waits for the flag.
        unsafe { place_of::<T>(stack).write(result) };
        if stack.one_side_done.swap(true, AcqRel) {
            // SAFETY: the handle is gone, so the result is ours.
            unsafe { drop_result::<T>(stack) };
        }
    };
    // SAFETY: `start` made the reservation for this thread, which only exits afterwards.
    unsafe { stack.context.occupy(|| stack.run_thread(work)) };
}

impl<T> JoinHandle<T> {
    /// Blocks until the thread has ended, and returns its result.
    ///
    /// Tasks on the calling thread do not run meanwhile.
    ///
    /// # Panics
    ///
    /// If a thread joins itself.
    pub fn join(self) -> T {
        assert!(!self.is_current(), "deadlock: a thread cannot join itself");
        let ended = svc::wait(self.thread.as_raw(), KernelTimeout::FOREVER).is_ok()
            && self.stack.one_side_done.load(Acquire);
        assert!(
            ended,
            "the thread was ended, or its handle closed, by other code"
        );

        let mut this = ManuallyDrop::new(self);
        // SAFETY: the thread left its result and is gone; `this` is not used again.
        unsafe {
            let result = place_of::<T>(this.stack).read();
            ManuallyDrop::drop(&mut this.thread);
            this.stack.give_up();
            result
        }
    }

    /// Whether [`join`](Self::join) would return at once.
    pub fn is_finished(&self) -> bool {
        svc::wait(self.thread.as_raw(), KernelTimeout::ZERO) == Ok(Waited::Signalled)
    }

    /// How deep the thread's stack has been. `None` on the desktop, which uses the host's stacks.
    pub fn stack_usage(&self) -> Option<StackUsage> {
        self.stack.usage()
    }

    /// The kernel's handle, which is signalled when the thread ends.
    pub fn handle(&self) -> &Handle {
        &self.thread
    }

    /// Blocks until the thread has ended, or names it once `limit` is reached.
    pub(crate) fn wait_within(&self, limit: &mut ExitLimit) -> Result<(), StuckThread> {
        while let Some(timeout) = limit.next_wait() {
            if let Ok(Waited::Signalled) = svc::wait(self.thread.as_raw(), timeout) {
                return Ok(());
            }
        }
        let name = self.stack.name();
        self.is_finished().then_some(()).ok_or(StuckThread { name })
    }

    pub(crate) fn is_current(&self) -> bool {
        self.stack.is_current()
    }
}

impl<T> Drop for JoinHandle<T> {
    fn drop(&mut self) {
        if self.stack.one_side_done.swap(true, AcqRel) {
            // SAFETY: the thread left its result, and will not touch it again.
            unsafe { (self.drop_result)(self.stack) };
        }
        // SAFETY: the claim is ours, and the handle is taken once, here.
        unsafe { self.stack.detach(ManuallyDrop::take(&mut self.thread)) };
    }
}

impl<T> fmt::Debug for JoinHandle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("JoinHandle").field(&*self.thread).finish()
    }
}
