//! Wakes from other threads, against polls and parking.

use embassy_futures::join::join;

use super::probes::{Counter, Flag};
use crate::explore::explore;
use crate::kernel::{join_all, spawn};
use crate::{Executor, task_pool};

task_pool! {
    static ONE: [256 bytes; 1];
    static TWO: [256 bytes; 2];
}

#[test]
fn a_wake_reaches_an_executor_before_while_and_after_it_parks() {
    explore(5, || {
        let (mut executor, flag) = (Executor::new().unwrap(), Flag::default());
        let task = ONE.spawn(executor.spawner(), || flag.wait()).unwrap();
        executor.run_ready();
        let thread = spawn(flag.setter());
        assert_eq!(executor.finish(task), Some(()));
        thread.join().unwrap();
    });
}

#[test]
fn a_wake_that_merges_with_another_still_shows_its_data() {
    explore(2, || {
        let (mut executor, flags) = (Executor::new().unwrap(), <[Flag; 2]>::default());
        let both = || join(flags[0].wait(), flags[1].wait());
        let task = ONE.spawn(executor.spawner(), both).unwrap();
        executor.run_ready();
        let threads = flags.map(|flag| spawn(flag.setter()));
        assert!(executor.finish(task).is_some());
        join_all(threads);
    });
}

#[test]
fn two_threads_wake_two_tasks() {
    explore(2, || {
        let (mut executor, flags) = (Executor::new().unwrap(), <[Flag; 2]>::default());
        let start = |flag: &Flag| TWO.spawn(executor.spawner(), || flag.wait()).unwrap();
        let tasks = flags.each_ref().map(start);
        executor.run_ready();
        let threads = flags.map(|flag| spawn(flag.setter()));
        assert_eq!(tasks.map(|task| executor.finish(task)), [Some(()); 2]);
        join_all(threads);
    });
}

#[test]
fn a_task_that_finishes_as_it_is_woken_frees_its_slot() {
    explore(4, || {
        let (mut executor, flag) = (Executor::new().unwrap(), Flag::default());
        drop(ONE.spawn(executor.spawner(), || flag.wait()).unwrap());
        executor.run_ready();
        let waker = flag.waker();
        let thread = spawn(|| waker.wake());
        flag.setter()();
        executor.run_ready();
        thread.join().unwrap();
        executor.run_ready();
        assert_eq!(ONE.available(), 1);
    });
}

#[test]
fn a_slot_is_not_used_again_while_a_wake_is_on_its_way() {
    explore(2, || {
        let (mut executor, flag) = (Executor::new().unwrap(), Flag::default());
        let task = ONE.spawn(executor.spawner(), || flag.wait()).unwrap();
        executor.run_ready();
        let waker = flag.waker();
        let thread = spawn(|| waker.wake());
        flag.setter()();
        executor.finish(task);
        let next = ONE.spawn_on(executor.spawner().make_send(), || async { 7 });
        assert_eq!(executor.finish(next.unwrap()), Some(7));
        thread.join().unwrap();
    });
}

/// Runs a task in `ONE` to its end, and gives the waker that it had.
fn stale_waker(executor: &mut Executor) -> std::task::Waker {
    let flag = Flag::default();
    let task = ONE.spawn(executor.spawner(), || flag.wait()).unwrap();
    executor.run_ready();
    flag.setter()();
    executor.finish(task);
    flag.waker()
}

#[test]
fn a_stale_waker_does_not_harm_the_next_task_or_the_next_executor() {
    explore(3, || {
        // Else each executor would adopt the thread, with a fence that orders the rest too.
        let _known = crate::thread::adopt().unwrap();
        let waker = stale_waker(&mut Executor::new().unwrap());
        let thread = spawn(|| waker.wake());
        let (mut executor, drops) = (Executor::new().unwrap(), Counter::default());
        let (token, flag) = (drops.token(), Flag::default());
        let task = ONE.spawn(executor.spawner(), || join(token.hold(), flag.wait()));
        executor.run_until(crate::time::Instant::from_ticks(1));
        drop(executor);
        assert!(task.unwrap().is_finished());
        assert_eq!(drops.get(), 1);
        thread.join().unwrap();
    });
}

#[test]
fn a_stale_waker_does_not_harm_a_task_that_another_thread_spawns() {
    explore(2, || {
        let mut executor = Executor::new().unwrap();
        let (waker, spawner) = (stale_waker(&mut executor), executor.spawner().make_send());
        let waking = spawn(|| waker.wake());
        let spawning = spawn(move || ONE.spawn_on(spawner, || async { 7 }).unwrap());
        executor.run_ready();
        assert_eq!(executor.finish(spawning.join().unwrap()), Some(7));
        waking.join().unwrap();
    });
}
