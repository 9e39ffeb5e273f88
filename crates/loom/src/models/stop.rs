//! Stopping an executor while other threads use it. The kernel fails a release on a closed handle.

use embassy_futures::join::join;

use super::probes::{Counter, Flag, wait};
use crate::base::primitives::shared_static;
use crate::explore::explore;
use crate::kernel::{self, spawn};
use crate::task::{Aborted, JoinHandle};
use crate::thread::{Builder, Stack, adopt};
use crate::time::{Duration, Instant};
use crate::{ErrorKind, Executor, ExecutorThread, block_on, task_pool};

task_pool!(static TASKS: [256 bytes; 1]);

shared_static! {
    static STACK: Stack<2048> = Stack::new();
}

/// Starts a task that never ends, and gives its waker.
fn start_waiting(executor: &mut Executor, drops: &Counter) -> (JoinHandle<()>, std::task::Waker) {
    let flag = Flag::default();
    let waits = join(drops.token().hold(), flag.wait());
    let task = TASKS.spawn(executor.spawner(), || async { _ = waits.await });
    executor.run_ready();
    (task.unwrap(), flag.waker())
}

/// Parks once, for a time that runs out unless a release has come.
fn nap(executor: &mut Executor) {
    executor.run_until(Instant::now() + Duration::from_micros(1));
}

#[test]
fn stopping_waits_for_a_ring_in_flight() {
    explore(4, || {
        let (mut executor, drops) = (Executor::new().unwrap(), Counter::default());
        let (task, waker) = start_waiting(&mut executor, &drops);
        let thread = spawn(|| waker.wake());
        nap(&mut executor);
        drop(executor);
        assert_eq!((task.try_join().ok(), drops.get()), (Some(Err(Aborted)), 1));
        thread.join().unwrap();
    });
}

#[test]
fn stopping_does_not_wait_for_a_ring_that_merged_with_another() {
    explore(2, || {
        let (mut executor, drops) = (Executor::new().unwrap(), Counter::default());
        let (task, waker) = start_waiting(&mut executor, &drops);
        // Its release may come just after the timeout, and so stay in the semaphore.
        let first = waker.clone();
        let thread = spawn(|| first.wake());
        nap(&mut executor);
        thread.join().unwrap();

        let thread = spawn(|| waker.wake());
        nap(&mut executor);
        drop(executor);
        assert_eq!((task.try_join().ok(), drops.get()), (Some(Err(Aborted)), 1));
        thread.join().unwrap();
    });
}

#[test]
fn a_spawn_that_races_the_stop_is_refused_or_aborted() {
    explore(3, || {
        let (executor, drops) = (Executor::new().unwrap(), Counter::default());
        let (spawner, token) = (executor.spawner().make_send(), drops.token());
        let thread = spawn(move || {
            let token = token.used();
            let spawned = TASKS.spawn_on(spawner, || token.hold());
            spawned.map_err(|rejected| rejected.kind())
        });
        drop(executor);
        match thread.join().unwrap() {
            Ok(task) => assert_eq!(task.try_join().ok(), Some(Err(Aborted))),
            Err(kind) => assert_eq!(kind, ErrorKind::Closed),
        }
        assert_eq!((drops.get(), TASKS.available()), (1, 1));
    });
}

/// Has another thread take a scheduler while this one stops its executor, and then calls `after`.
fn pass_the_scheduler_on(after: fn()) {
    // Else its place in the registry would pass on too, and order the two threads.
    let _known = adopt().unwrap();
    let mut executor = Executor::new().unwrap();
    // loom may refuse it falsely, for the reason that `atomic` gives.
    let thread = spawn(|| Executor::new().map_or(0, |mut executor| executor.run_ready()));
    assert_eq!(executor.run_ready(), 0);
    drop(executor);
    after();
    assert_eq!(thread.join().unwrap(), 0);
}

#[test]
fn a_scheduler_passes_from_one_thread_to_the_next() {
    explore(3, || pass_the_scheduler_on(|| ()));
}

#[test]
fn a_scheduler_passes_through_a_start_that_gets_no_semaphore() {
    explore(3, || {
        pass_the_scheduler_on(|| {
            kernel::refuse(kernel::CREATE_SEMAPHORE);
            assert!(Executor::new().is_err());
        });
    });
}

#[test]
fn a_scheduler_passes_through_a_start_that_gets_no_thread() {
    explore(3, || {
        pass_the_scheduler_on(|| {
            kernel::refuse(kernel::CREATE_THREAD);
            assert!(ExecutorThread::start(Builder::new(), &STACK).is_err());
        });
    });
}

#[test]
fn two_executors_share_the_pool_of_root_tasks() {
    explore(2, || {
        let thread = spawn(|| block_on(async { 1 }));
        assert_eq!(block_on(async { 2 }), Ok(2));
        assert_eq!(thread.join().unwrap(), Ok(1));
    });
}

#[test]
fn an_executor_thread_runs_a_task_and_stops() {
    explore(2, || {
        let thread = ExecutorThread::start(Builder::new(), &STACK).unwrap();
        let task = TASKS.spawn_on(thread.spawner(), || async { 7 }).unwrap();
        assert_eq!(wait(task), Ok(7));
    });
}
