//! Panics in tasks, in programs that use `std` and so unwind.

use std::boxed::Box;
use std::{eprintln, panic};

leveret::tests!(
    #[should_panic(expected = "a task panicked, which ends the program")]
    fn a_panic_cannot_unwind_out_of_an_executor() {
        // The model's own hook would end the program at the first panic.
        panic::set_hook(Box::new(|panic| eprintln!("{panic}")));
        let mut executor = leveret::Executor::new().unwrap();
        // If this returned, a slot would point to a future that is gone.
        let run = || executor.block_on(async { panic!("the task's own words") });
        let _ = panic::catch_unwind(panic::AssertUnwindSafe(run));
        core::mem::forget(executor);
    }
);
