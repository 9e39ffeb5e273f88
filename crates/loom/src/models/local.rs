//! What other threads can still do to the locks and pools that belong to one.

use std::rc::Rc;

use super::probes::{Counter, poll_once};
use crate::explore::explore;
use crate::kernel::spawn;
use crate::sync::local::Mutex;
use crate::wait::queue::offers::end_grace;
use crate::{Executor, local_task_pool};

local_task_pool!(static ONE: [256 bytes; 1]);

#[test]
fn a_review_on_another_thread_moves_an_offer_while_the_line_changes() {
    explore(2, || {
        let mutex = Rc::new(Mutex::new(0));
        let held = mutex.try_lock().unwrap();
        let mut line = [(); 2].map(|()| Box::pin(mutex.lock()));
        for locking in &mut line {
            assert!(poll_once(locking.as_mut()).is_pending());
        }
        drop(held);
        let review = spawn(|| end_grace(false));
        let mut executor = Executor::new().unwrap();
        let leave = async { drop(line) };
        let (mut count, ()) = executor.block_on(embassy_futures::join::join(mutex.lock(), leave));
        *count += 1;
        review.join().unwrap();
    });
}

#[test]
fn a_slot_that_another_thread_frees_reaches_the_owner_that_waits() {
    explore(3, || {
        let (mut executor, drops) = (Executor::new().unwrap(), Counter::default());
        let token = drops.token();
        let task = ONE.spawn(executor.spawner(), || async { token }).unwrap();
        let thread = spawn(|| drop(task));
        let _slot = executor.block_on(ONE.reserve());
        assert_eq!(drops.get(), 1);
        thread.join().unwrap();
    });
}

#[test]
fn a_pool_passes_from_an_executor_that_stops_to_one_on_another_thread() {
    explore(2, || {
        let use_the_pool = || {
            let mut executor = Executor::new().unwrap();
            let is_spawned = ONE.spawn(executor.spawner(), || async {}).is_ok();
            executor.run_ready();
            is_spawned
        };
        let thread = spawn(use_the_pool);
        assert!(use_the_pool() | thread.join().unwrap());
        assert_eq!(ONE.available(), 1);
    });
}
