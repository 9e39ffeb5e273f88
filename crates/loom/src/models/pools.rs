//! Slots and groups that threads share.

use super::probes::{Counter, poll_once, wait};
use crate::base::primitives::shared_static;
use crate::explore::explore;
use crate::kernel::spawn;
use crate::task::{Aborted, Group};
use crate::{Executor, task_pool};

task_pool! {
    static FIRST: [256 bytes; 1];
    static SECOND: [256 bytes; 1];
    static PAIR: [0 bytes; 2];
}

shared_static! {
    static GROUP: Group = Group::new();
}

#[test]
fn a_slot_that_a_task_frees_goes_to_the_thread_that_waits() {
    explore(3, || {
        let (mut executor, drops) = (Executor::new().unwrap(), Counter::default());
        let token = drops.token();
        drop(FIRST.spawn(executor.spawner(), || async { token }).unwrap());
        let thread = spawn(move || {
            let _slot = wait(FIRST.reserve());
            assert_eq!(drops.get(), 1);
        });
        executor.run_ready();
        thread.join().unwrap();
        assert_eq!(FIRST.available(), 1);
    });
}

#[test]
fn a_slot_that_is_granted_as_its_waiter_leaves_goes_to_the_next() {
    explore(2, || {
        let slot = FIRST.try_reserve().unwrap();
        let mut waiters = [(); 2].map(|()| Box::pin(FIRST.reserve()));
        for waiter in &mut waiters {
            assert!(poll_once(waiter.as_mut()).is_pending());
        }
        let [first, second] = waiters;
        let thread = spawn(|| drop(slot));
        drop(first);
        drop(wait(second));
        thread.join().unwrap();
        assert_eq!(FIRST.available(), 1);
    });
}

#[test]
fn slots_come_back_from_two_threads_while_they_are_counted() {
    explore(3, || {
        let [ours, theirs] = [(); 2].map(|()| PAIR.try_reserve().unwrap());
        let thread = spawn(|| drop(theirs));
        assert!(PAIR.available() <= 1);
        drop(ours);
        assert!(PAIR.available() >= 1);
        thread.join().unwrap();
        assert_eq!(PAIR.available(), 2);
    });
}

#[test]
fn a_stop_searches_the_pools_while_another_is_first_used() {
    explore(3, || {
        let (executor, drops) = (Executor::new().unwrap(), Counter::default());
        let thread = spawn(|| SECOND.try_reserve().is_ok());
        let token = drops.token();
        drop(FIRST.spawn(executor.spawner(), || token.hold()).unwrap());
        drop(executor);
        assert_eq!((drops.get(), thread.join().unwrap()), (1, true));
    });
}

#[test]
fn aborting_a_group_spares_the_next_task_of_a_slot() {
    explore(3, || {
        let mut executor = Executor::new().unwrap();
        let member = FIRST.spawn(executor.spawner().in_group(&GROUP), || async {});
        let thread = spawn(|| GROUP.abort_all());
        executor.finish(member.unwrap());
        let stranger = FIRST.spawn(executor.spawner(), || async { 7 }).unwrap();
        thread.join().unwrap();
        assert_eq!(executor.finish(stranger), Some(7));
    });
}

#[test]
fn a_task_that_joins_during_a_shutdown_is_aborted() {
    crate::atomic::make_stores_swaps();
    explore(2, || {
        let mut executor = Executor::new().unwrap();
        let spawner = executor.spawner().in_group(&GROUP);
        // It keeps the shutdown under way, since nothing is polled until both have been spawned.
        let early = FIRST.spawn(spawner, || async {}).unwrap();
        let thread = spawn(|| {
            let mut shutdown = Box::pin(GROUP.shutdown());
            assert!(poll_once(shutdown.as_mut()).is_pending());
            shutdown
        });
        let late = SECOND.spawn(spawner, || async {}).unwrap();
        let shutdown = thread.join().unwrap();
        executor.block_on(shutdown);
        let ends = [early, late].map(|task| task.try_join().ok());
        assert_eq!(ends, [Some(Err(Aborted)); 2]);
    });
}

#[test]
fn a_thread_that_joins_a_group_sees_what_its_tasks_did() {
    explore(3, || {
        let (mut executor, drops) = (Executor::new().unwrap(), Counter::default());
        let (spawner, token) = (executor.spawner().in_group(&GROUP), drops.token());
        drop(FIRST.spawn(spawner, || async { token }).unwrap());
        let thread = spawn(move || {
            wait(GROUP.join_all());
            assert_eq!(drops.get(), 1);
        });
        executor.run_ready();
        thread.join().unwrap();
    });
}
