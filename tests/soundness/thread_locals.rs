//! The host runs the destructors of thread-locals after a thread's entry function has returned.
//!
//! One of them may hold an executor. If it ran once a later thread had the same key, two threads
//! would share one run queue.

use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::SeqCst;
use core::time::Duration;

use leveret::Result;
use leveret::thread::{self, Stack};

static IS_DROPPED: AtomicBool = AtomicBool::new(false);

struct SlowToDrop;

impl Drop for SlowToDrop {
    fn drop(&mut self) {
        std::thread::sleep(Duration::from_millis(50));
        IS_DROPPED.store(true, SeqCst);
    }
}

std::thread_local!(static KEPT: SlowToDrop = const { SlowToDrop });

leveret::tests!(
    fn a_thread_has_not_ended_until_its_thread_locals_are_dropped() -> Result<()> {
        static STACK: Stack<8192> = Stack::new();
        thread::spawn(&STACK, || KEPT.with(|_| ()))?.join();
        assert!(IS_DROPPED.load(SeqCst));
        Ok(())
    }
);
