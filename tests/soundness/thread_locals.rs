//! The host runs the destructors of thread-locals after a thread's entry function has returned.
//!
//! One of them may hold an executor. If it ran once a later thread had the same key, two threads
//! would share one run queue. If it ran when the program ends, it would drop a task in mid-poll.

use core::cell::RefCell;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::SeqCst;
use core::time::Duration;

use leveret::thread::{self, Stack};
use leveret::{Executor, Result, task_pool};

static IS_DROPPED: AtomicBool = AtomicBool::new(false);

struct SlowToDrop;

impl Drop for SlowToDrop {
    fn drop(&mut self) {
        std::thread::sleep(Duration::from_millis(50));
        IS_DROPPED.store(true, SeqCst);
    }
}

std::thread_local!(static KEPT: SlowToDrop = const { SlowToDrop });
std::thread_local!(static EXECUTOR: RefCell<Option<Executor>> = const { RefCell::new(None) });

/// Turns the failure that the test expects into a hang, and so into another.
struct MustNotDrop;

impl Drop for MustNotDrop {
    fn drop(&mut self) {
        loop {
            std::thread::park();
        }
    }
}

async fn fail(_held: MustNotDrop) {
    panic!("the task's own words");
}

task_pool!(static FAIL: [fail; 1]);

leveret::tests!(
    fn a_thread_has_not_ended_until_its_thread_locals_are_dropped() -> Result<()> {
        static STACK: Stack<8192> = Stack::new();
        thread::spawn(&STACK, || KEPT.with(|_| ()))?.join();
        assert!(IS_DROPPED.load(SeqCst));
        Ok(())
    }

    #[should_panic(expected = "the task's own words")]
    fn a_panic_does_not_drop_the_executor_that_is_polling() -> Result<()> {
        EXECUTOR.with_borrow_mut(|place| {
            let executor = place.insert(Executor::new()?);
            let task = FAIL.spawn(executor.spawner(), || fail(MustNotDrop))?;
            Ok(executor.block_on(task)?)
        })
    }

    fn a_program_can_end_with_an_executor_in_a_thread_local() -> Result<()> {
        EXECUTOR.set(Some(Executor::new()?));
        Ok(())
    }
);
