//! User code that runs under one of Leveret's locks, and comes back to it.

use leveret::sync::Watch;

/// Calls its function when it is cloned, which a watch does under its lock.
struct Trap(fn());

impl Clone for Trap {
    fn clone(&self) -> Self {
        self.0();
        Self(self.0)
    }
}

leveret::tests!(
    #[should_panic(expected = "its `clone` took the same lock")]
    fn a_clone_that_takes_its_own_lock_is_named() {
        static WATCH: Watch<Trap> = Watch::new(Trap(|| _ = WATCH.subscribe()));
        WATCH.get();
    }
);

/// Panics unwind in programs that use `std`.
#[cfg(not(target_os = "horizon"))]
mod unwinding {
    use core::cell::RefCell;
    use core::pin::Pin;
    use core::task::{Context, Waker};
    use std::boxed::Box;
    use std::{eprintln, panic};

    use super::{Trap, Watch};

    type Wait = Pin<Box<dyn Future<Output = Trap>>>;

    std::thread_local!(static WAIT: RefCell<Option<Wait>> = const { RefCell::new(None) });

    leveret::tests!(
        #[should_panic(expected = "cannot unwind")]
        fn a_waiter_that_cannot_leave_its_list_ends_the_program() {
            static WATCH: Watch<Trap> = Watch::new(Trap(|| drop(WAIT.take())));
            let mut wait = Box::pin(async { WATCH.subscribe().changed().await });
            let poll = wait.as_mut().poll(&mut Context::from_waker(Waker::noop()));
            assert!(poll.is_pending());
            WAIT.set(Some(wait));

            // The model's own hook would end the program at the first panic.
            panic::set_hook(Box::new(|panic| eprintln!("{panic}")));
            // If this returned, the list would hold a node that has been freed.
            let _ = panic::catch_unwind(|| WATCH.get());
        }
    );
}
